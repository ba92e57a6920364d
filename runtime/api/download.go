package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"go.uber.org/zap"

	"github.com/braidflow/braid/runtime/wire"
)

// maxRanges limits one request, since each range may cost a chunk. A request for more gets the whole file.
const maxRanges = 16

// activeType matches the types that a browser could run, or apply to a page.
var activeType = regexp.MustCompile(`html|[/+]xml|xsl|script|css|wasm|multipart`)

type downloadParams struct {
	ID string `path:"id"`
}

func (s *Server) downloadFile(c *call, params *downloadParams) (func(huma.Context), error) {
	file, err := s.client.Stat(c, params.ID)
	if err != nil {
		return nil, err
	}
	return func(huma.Context) {
		reply := &download{writer: c.writer, header: attachmentHeaders(file)}
		err := s.serveFile(c, file, reply)
		switch {
		case err == nil:
		case !reply.begun:
			problemOf(err).write(c.writer)
		case c.Err() == nil:
			// The caller gets fewer bytes than Content-Length promised.
			s.config.Logger.Error("a download broke off", zap.Error(err))
		}
	}, nil
}

func (s *Server) serveFile(c *call, file wire.File, reply *download) error {
	done, err := s.awaitTurn(c, file.Size)
	if err != nil {
		return err
	}
	defer done()
	ctx, fail := context.WithCancelCause(c)
	defer fail(nil)
	reader, err := s.client.Open(ctx, file)
	if err != nil {
		return err
	}
	defer reader.Close()
	if strings.Count(c.request.Header.Get("Range"), ",") >= maxRanges {
		c.request.Header.Del("Range")
	}
	http.ServeContent(reply, c.request, "", time.Time{}, watchedReader{reader, fail})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	reply.begin()
	return nil
}

// attachmentHeaders have a browser save a file. If it showed one all the same, that would have no origin and no scripts.
func attachmentHeaders(file wire.File) http.Header {
	mediaType, _, err := mime.ParseMediaType(file.Type)
	if err != nil || activeType.MatchString(mediaType) || strings.Contains(file.Type, ",") {
		file.Type = "application/octet-stream"
	}
	return http.Header{
		"Content-Type":            {file.Type},
		"Content-Disposition":     {mime.FormatMediaType("attachment", map[string]string{"filename": file.Name})},
		"Content-Security-Policy": {"sandbox; " + safeHeaders.Get("Content-Security-Policy")},
		"Etag":                    {strconv.Quote(file.SHA256)},
	}
}

// A watchedReader passes on the error that http.ServeContent would drop.
type watchedReader struct {
	io.ReadSeeker
	fail context.CancelCauseFunc
}

func (r watchedReader) Read(into []byte) (int, error) {
	count, err := r.ReadSeeker.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		r.fail(err)
	}
	return count, err
}

// A download holds its status back until there are bytes, so that a file that cannot be read gets a refusal.
// It may take any time, as long as it does not stall.
type download struct {
	writer http.ResponseWriter
	header http.Header
	status int
	begun  bool
}

func (d *download) Header() http.Header    { return d.header }
func (d *download) WriteHeader(status int) { d.status = status }

func (d *download) Write(data []byte) (int, error) {
	d.begin()
	_ = http.NewResponseController(d.writer).SetWriteDeadline(time.Now().Add(bodyTimeout)) // not every writer has deadlines
	return d.writer.Write(data)
}

func (d *download) begin() {
	if !d.begun {
		d.begun = true
		maps.Copy(d.writer.Header(), d.header)
		d.writer.WriteHeader(cmp.Or(d.status, http.StatusOK))
	}
}
