package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"unicode/utf8"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/braidflow/braid/internal/compiler"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/runtime/wire"
)

// text returns a body as UTF-8 without a byte order mark. Windows PowerShell writes files in UTF-16.
func text(data []byte) ([]byte, error) {
	if !utf8.Valid(data) || bytes.IndexByte(data[:min(len(data), 2)], 0) >= 0 {
		decoded, err := compiler.Text(data)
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
	if jsonvalue.CheckDepth(data) == nil {
		rest, err := fastjson.Parse(data, body, fastjson.DisallowUnknownFields|fastjson.DontCopyRawMessage)
		if err == nil && len(rest) == 0 {
			return nil
		}
	}
	return decodeWithCare(data, body)
}

// decodeWithCare is for what the fast parser should not or would not take: that one has no limit on depth, and no good words for a fault.
func decodeWithCare(data []byte, body any) error {
	if !json.Valid(data) {
		return notJSON(data)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(body)
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field == "" {
		return invalid("the body must be an object, and is a JSON %s", mismatch.Value)
	} else if ok {
		return invalid("%.100q must be %s, and is a JSON %.40s", mismatch.Field, kindName(mismatch.Type), mismatch.Value)
	}
	if name, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return invalid("the body has the unknown member %.100s%s", name, names.Suggest(strings.Trim(name, `"`), members(body)))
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
	if err := jsonvalue.CheckDepth(data); err != nil {
		return nil, invalid("%s: %v", what, err)
	}
	if len(data) <= s.config.MaxValue && bytes.IndexByte(data, '\n') < 0 && fastjson.Valid(data) {
		return data, nil
	}
	compact := bytes.NewBuffer(make([]byte, 0, len(data)))
	if json.Compact(compact, data) != nil {
		return nil, notJSON(data)
	}
	if compact.Len() > s.config.MaxValue {
		const format = "%s is %d bytes, and the limit is %d"
		return nil, refuse(http.StatusRequestEntityTooLarge, format, what, compact.Len(), s.config.MaxValue)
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

// writeJSON does not use protocol.Marshal, which writes zero times.
func writeJSON(w io.Writer, body any) error {
	encoder := json.NewEncoder(unfailing{w})
	encoder.SetEscapeHTML(false)
	return encoder.Encode(body)
}

// unfailing hides the errors of a writer: a caller that has gone needs no answer.
type unfailing struct{ io.Writer }

func (w unfailing) Write(data []byte) (int, error) {
	_, _ = w.Writer.Write(data)
	return len(data), nil
}
