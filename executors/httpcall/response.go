package httpcall

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/internal/call"
	"github.com/braidflow/braid/executors/internal/room"
)

// A Response is the output of an http node.
type Response struct {
	Status int `json:"status"`
	// Headers are named as in Content-Type. Repeated ones are joined by commas.
	Headers map[string]string `json:"headers"`
	// Body is JSON as it came, text, null, or with save, an executors.File.
	Body any `json:"body"`
	// Encoding is "base64" if the body is not text.
	Encoding string `json:"encoding,omitempty"`
}

func readBody(response *http.Response, limit int, deadline call.Deadline) ([]byte, error) {
	if err := decompress(response); err != nil {
		return nil, err
	}
	counted := room.Reader(response.Request.Context(), response.Body, deadline)
	body, err := io.ReadAll(io.LimitReader(counted, int64(limit)+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the response broke off: %w", err)
	case len(body) > limit:
		return nil, call.Invalid("the response is larger than the limit of %d bytes", limit)
	}
	return body, nil
}

func newResponse(response *http.Response, body []byte) *Response {
	output := &Response{Status: response.StatusCode, Headers: make(map[string]string, len(response.Header))}
	for name, values := range response.Header {
		output.Headers[name] = strings.Join(values, ", ")
	}
	contentType := response.Header.Get(call.HeaderType)
	media := call.MediaOf(contentType)
	switch text := call.TrimMark(media.Decode(body)); {
	case len(text) == 0:
	case !utf8.Valid(text):
		output.Body, output.Encoding = body, "base64"
	// Many services send JSON under another type, but text such as 1e3 is not taken for a number.
	case call.IsJSON(contentType) && json.Valid(text), isDocument(text):
		output.Body = json.RawMessage(text)
	case media.IsText():
		output.Body = string(text)
	default:
		output.Body = string(body)
	}
	return output
}

// refusal says, for a status that is a failure, whether and when to try again.
func refusal(response *http.Response, body []byte, attempt int, now time.Time) error {
	status := response.StatusCode
	err := errors.New(strings.TrimSpace(strconv.Itoa(status)+" "+http.StatusText(status)) + call.Excerpt(body))
	if call.Retryable(status, attempt) && !leftUndone(response) {
		return executors.RetryAfter(retryAfter(response.Header, now), err)
	}
	return executors.Permanent(err)
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	const longest = 24 * time.Hour
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	at, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The service's clock may differ from ours.
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return min(max(at.Sub(now), 0), longest)
}
