package api

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	// maxTransfers limits the large files on their way through one process. A small one counts for its part of a chunk.
	maxTransfers = 64
	// transferWait is how long a transfer waits for its turn.
	transferWait = 30 * time.Second
)

func (s *Server) fileRoutes() {
	anyBytes := map[string]*huma.MediaType{"*/*": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}
	created := []int{http.StatusCreated}
	upload := register(s, route{"POST /v1/files", "uploadFile", "Store the body as a file", uploaders, created}, s.uploadFile)
	upload.RequestBody = &huma.RequestBody{Description: "The file's bytes, under its own type.", Content: anyBytes}

	read := []int{http.StatusOK, http.StatusPartialContent}
	download := register(s, route{"GET /v1/files/{id}", "downloadFile", "Read a file's bytes", signedIn, read}, s.downloadFile)
	download.Parameters = append(download.Parameters, &huma.Param{
		Name: "Range", In: "header", Description: "Such as bytes=0-1023.", Schema: &huma.Schema{Type: huma.TypeString},
	})
	download.Responses["200"].Content = anyBytes
	download.Responses["206"].Content = anyBytes
}

// awaitTurn bounds the memory of transfers. A negative size is an unknown one.
func (s *Server) awaitTurn(ctx context.Context, size int64) (done func(), err error) {
	if size < 0 || size > protocol.ChunkSize {
		size = protocol.ChunkSize
	}
	ctx, cancel := context.WithTimeout(ctx, transferWait)
	defer cancel()
	if s.transfers.Acquire(ctx, size) != nil {
		const format = "this server is passing %d large files, which is its limit; try again later"
		return nil, refuse(http.StatusServiceUnavailable, format, maxTransfers)
	}
	return func() { s.transfers.Release(size) }, nil
}

type uploadParams struct {
	Name string `query:"name" doc:"What the file is called. It is only a label."`
}

func (s *Server) uploadFile(c *call, params *uploadParams) (*wire.File, error) {
	r := c.request
	if err := checkEncoding(r.Header); err != nil {
		return nil, err
	}
	if r.ContentLength > wire.MaxFileSize {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the file is over the limit of %d GiB", wire.MaxFileSize>>30)
	}
	done, err := s.awaitTurn(c, r.ContentLength)
	if err != nil {
		return nil, err
	}
	defer done()
	control := http.NewResponseController(c.writer)
	file, err := s.client.Upload(c, params.Name, typeOf(r.Header, params.Name), steadyBody{r.Body, control})
	if err != nil {
		return nil, err
	}
	c.writer.Header().Set("Location", "/v1/files/"+file.ID)
	return &file, nil
}

// typeOf goes by the name if the sender gave no type, or the one that curl sends unasked.
func typeOf(header http.Header, name string) string {
	given := header.Get("Content-Type")
	if given == "" || given == "application/x-www-form-urlencoded" {
		return mime.TypeByExtension(path.Ext(name))
	}
	return given
}

// A steadyBody may take any time, as long as it does not stall.
type steadyBody struct {
	body    io.Reader
	control *http.ResponseController
}

func (b steadyBody) Read(into []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(bodyTimeout)) // not every writer has deadlines
	count, err := b.body.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		return count, refuse(http.StatusBadRequest, "the body did not arrive whole: %v", err)
	}
	_ = b.control.SetReadDeadline(time.Time{})
	return count, err
}
