package wire

import (
	"bytes"
	stdjson "encoding/json"
	"sync"

	"github.com/segmentio/encoding/json"
)

// JSON is a user's value. It stays encoded, so that no number is rounded on the way.
type JSON = stdjson.RawMessage

// Marshal encodes one of this package's messages.
func Marshal(message any) ([]byte, error) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	data, err := json.Append((*buffer)[:0], message, json.SortMapKeys)
	*buffer = data
	return bytes.Clone(data), err
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Unmarshal decodes one of this package's messages.
func Unmarshal(data []byte, message any) error { return json.Unmarshal(data, message) }
