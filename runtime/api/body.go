package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	// maxBodyBytes limits the bodies of all the calls in progress together.
	maxBodyBytes = 256 << 20
	bodyTimeout  = time.Minute
	// spacious is how much larger than its content a body may be, through indentation and escapes.
	spacious = 4
)

type (
	// A file is a body that is a flow file.
	file []byte
	// A payload is a body of JSON that is kept as it was sent, since it may be signed.
	payload []byte
)

// read fills a handler's body. It pays no heed to the content type, and takes an empty body as a zero one.
func (s *Server) read(c *call, body any) (err error) {
	limit := spacious * max(s.config.MaxValue, wire.DefaultMaxValue)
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
		*body = data
	case *payload:
		*body = data
	default:
		err = decode(data, body)
	}
	return err
}

func (s *Server) receive(c *call, limit int64) ([]byte, error) {
	r := c.request
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, refuse(http.StatusUnsupportedMediaType, "the body has the encoding %.40q; send it uncompressed", encoding)
	}
	if r.ContentLength == 0 {
		return nil, nil
	}
	var data []byte
	var err error = &http.MaxBytesError{}
	if r.ContentLength <= limit {
		control := http.NewResponseController(c.writer)
		_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // not every writer has deadlines
		if data, err = io.ReadAll(metered{http.MaxBytesReader(c.writer, r.Body, limit), s, c}); err == nil {
			_ = control.SetReadDeadline(time.Time{})
			return data, nil
		}
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d bytes", limit)
	} else if refused, ok := errors.AsType[*problem](err); ok {
		return nil, refused
	}
	return nil, refuse(http.StatusBadRequest, "the body did not arrive whole: %v", err)
}

// metered counts bytes as they arrive, so that a length that is only announced takes no room from others.
type metered struct {
	body   io.Reader
	server *Server
	call   *call
}

func (m metered) Read(buffer []byte) (int, error) {
	n, err := m.body.Read(buffer)
	if !m.server.bodyBytes.TryAcquire(int64(n)) {
		return 0, refuse(http.StatusServiceUnavailable, "this server holds too many large requests; try again later")
	}
	m.call.reserved += int64(n)
	return n, err
}

// text returns a body as UTF-8 without a byte order mark. Windows PowerShell writes files in UTF-16.
func text(data []byte) ([]byte, error) {
	if !utf8.Valid(data) || bytes.IndexByte(data[:min(len(data), 2)], 0) >= 0 {
		decoded, err := load.Text(data)
		if err != nil {
			return nil, refuse(http.StatusBadRequest, "the body is not UTF-8 text")
		}
		data = []byte(decoded)
	}
	return bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))), nil
}

// decode refuses unknown members, since one that is misspelt would otherwise be lost without a word.
func decode(data []byte, body any) error {
	data, err := text(data)
	if err != nil || len(data) == 0 {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(body); err == nil && decoder.InputOffset() == int64(len(data)) {
		return nil
	}
	if !json.Valid(data) {
		return notJSON(data)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field == "" {
		return invalid("the body must be an object, and is a JSON %s", mismatch.Value)
	} else if ok {
		return invalid("%.100q must be %s, and is a JSON %.40s", mismatch.Field, kindName(mismatch.Type), mismatch.Value)
	}
	if name, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return invalid("the body has the unknown member %.100s%s", name, definitions.Suggest(strings.Trim(name, `"`), members(body)))
	}
	return invalid("%v", err)
}

func notJSON(data []byte) error {
	syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(wire.JSON)))
	return refuse(http.StatusBadRequest, "the body is not JSON: %v, at byte %d", syntax, syntax.Offset)
}

func kindName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Int:
		return "an integer"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Map:
		return "an object"
	}
	return "a string"
}

func members(body any) (names []string) {
	for field := range reflect.TypeOf(body).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

// value checks a user's value against the limits, which count no white space.
func (s *Server) value(what string, data []byte) (wire.JSON, error) {
	if len(data) == 0 {
		return nil, nil
	}
	if err := expression.CheckDepth(data); err != nil {
		return nil, invalid("%s: %v", what, err)
	}
	compact := bytes.NewBuffer(make([]byte, 0, len(data)))
	if json.Compact(compact, data) != nil {
		return nil, notJSON(data)
	}
	if compact.Len() > s.config.MaxValue {
		return nil, refuse(http.StatusRequestEntityTooLarge, "%s is %d bytes, and the limit is %d", what, compact.Len(), s.config.MaxValue)
	}
	return compact.Bytes(), nil
}

// wholeValue is value for a whole body.
func (s *Server) wholeValue(what string, body payload) (wire.JSON, error) {
	data, err := text(body)
	if err != nil {
		return nil, err
	}
	return s.value(what, data)
}

func writeJSON(w io.Writer, body any) error {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(body)
	_, _ = buffer.WriteTo(w) // a caller that has gone needs no answer
	return err
}
