package wire

import "encoding/json"

// JSON is a user's value. It stays encoded, so that no number is rounded on the way.
type JSON = json.RawMessage

// DefaultMaxValue is the size limit of one input, output or event, in bytes. An installation can only lower it.
const DefaultMaxValue = 32 << 20
