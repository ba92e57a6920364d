package api

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"time"

	"github.com/braidflow/braid/definitions"
)

const (
	bodyTimeout = time.Minute
	// spacious is how much larger than its content a body may be, through indentation and escapes.
	spacious = 4
)

type (
	// A file is a body that is a flow file.
	file []byte
	// A payload is a body of JSON that is kept as it was sent, since it may be signed.
	payload []byte
)

// read fills a handler's body. JSON is taken under any content type, and an empty body as a zero one.
func (s *Server) read(c *call, body any) (err error) {
	limit := min(spacious*max(s.config.MaxValue, smallBody/2), maxLargeBytes)
	switch body.(type) {
	case *file:
		limit = definitions.MaxFileSize
	case *draftEdit:
		limit = 2 * definitions.MaxFileSize
	}
	data, err := s.receive(c, int64(limit))
	if err != nil {
		return err
	}
	switch body := body.(type) {
	case *file:
		*body, err = upload(c.request.Header, data)
	case *payload:
		*body = data
	default:
		err = decode(data, body)
	}
	return err
}

func (s *Server) receive(c *call, limit int64) ([]byte, error) {
	r := c.request
	unpackedLater := c.signed && isGzip(r.Header)
	if err := checkEncoding(r.Header); err != nil && !unpackedLater {
		return nil, err
	}
	if r.ContentLength == 0 {
		return nil, nil
	}
	var data []byte
	var err error = &http.MaxBytesError{}
	control := http.NewResponseController(c.writer)
	if r.ContentLength <= limit {
		if data, err = s.readBody(c, control, limit); err == nil {
			_ = control.SetReadDeadline(time.Time{})
			return data, nil
		}
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		discard(r, control)
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d bytes", limit)
	} else if refused, ok := errors.AsType[*problem](err); ok {
		return nil, refused
	}
	return nil, refuse(http.StatusBadRequest, "the body did not arrive whole: %v", err)
}

func checkEncoding(header http.Header) error {
	if encoding := header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return refuse(http.StatusUnsupportedMediaType, "the body has the encoding %.40q; send it uncompressed", encoding)
	}
	return nil
}

// discard reads past a body that is too large. Many clients send it all before they read, and would get a reset connection in place of the 413.
func discard(r *http.Request, control *http.ResponseController) {
	const most, patience = 2 * maxLargeBytes, 5 * time.Second
	if r.ContentLength <= most && r.Header.Get("Expect") == "" {
		_ = control.SetReadDeadline(time.Now().Add(patience))
		_, _ = io.CopyN(io.Discard, r.Body, most)
	}
}

// upload takes the file out of a form, as curl -F sends it. Any other body is the file itself.
func upload(header http.Header, data []byte) ([]byte, error) {
	mediaType, options, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if mediaType != "multipart/form-data" {
		return data, nil
	}
	parts := multipart.NewReader(bytes.NewReader(data), options["boundary"])
	part, err := parts.NextPart()
	if err == nil {
		data, err = io.ReadAll(part)
	}
	if _, more := parts.NextPart(); err != nil || !errors.Is(more, io.EOF) {
		return nil, refuse(http.StatusBadRequest, "a form must hold one part, the flow file")
	}
	return data, nil
}
