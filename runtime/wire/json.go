package wire

import (
	stdjson "encoding/json"

	"github.com/segmentio/encoding/json"
)

// JSON is a user's value. It stays encoded, so that no number is rounded on the way.
type JSON = stdjson.RawMessage

// Marshal encodes one of this package's messages.
func Marshal(message any) ([]byte, error) { return json.Append(nil, message, 0) }

// Unmarshal decodes one of this package's messages.
func Unmarshal(data []byte, message any) error { return json.Unmarshal(data, message) }
