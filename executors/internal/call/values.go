package call

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/braidflow/braid/internal/secrets"
)

// JSONType is the media type of a body that is not said to be anything else.
const JSONType = "application/json"

// IsNull reports whether a value is null or was left out.
func IsNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// String returns a value's text if it is a string.
func String(value json.RawMessage) (text string, ok bool) {
	ok = bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil
	return text, ok
}

// Text is a string itself, and the JSON of any other value, so that no number is rounded.
func Text(value json.RawMessage) string {
	if text, ok := String(value); ok {
		return text
	}
	return string(value)
}

// Texts returns the text of a value, or of each element of a list. Null has none.
func Texts(value json.RawMessage) (texts []string) {
	for _, element := range elements(value) {
		texts = append(texts, Text(element))
	}
	return texts
}

// elements returns a value, or the elements of a list, without nulls.
func elements(value json.RawMessage) (list []json.RawMessage) {
	if json.Unmarshal(value, &list) != nil {
		list = []json.RawMessage{value}
	}
	return slices.DeleteFunc(list, IsNull)
}

// IsJSON reports whether a Content-Type is JSON or a kind of it.
func IsJSON(contentType string) bool {
	media, _, _ := mime.ParseMediaType(contentType)
	return strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json")
}

// TrimMark drops a byte order mark.
func TrimMark(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// Excerpt is the start of a service's answer, for an error.
// It masks first, since a secret that is cut short would go unseen.
func Excerpt(answer []byte) string {
	const length = 500
	if json.Valid(answer) {
		answer = secrets.RedactJSON(answer)
	}
	text := strings.ToValidUTF8(secrets.Redact(string(answer)), "?")
	text = strings.Join(strings.Fields(text), " ")
	if text == "" {
		return ""
	}
	return fmt.Sprintf(": %.*s", length, text)
}

// Retryable reports whether a failure with an HTTP status may pass. Only the caller's own faults do not.
// A conflict may pass on a later attempt: the service may still be at work on an earlier one, under the same key.
func Retryable(status, attempt int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	case http.StatusConflict:
		return attempt > 1
	}
	return status/100 != 4
}
