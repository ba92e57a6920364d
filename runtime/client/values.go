package client

import (
	"encoding/json"
	"unicode/utf8"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
)

// encode turns a caller's value into JSON. A wire.JSON is taken to be encoded already.
func encode(what string, value any) (data wire.JSON, err error) {
	data, encoded := value.(wire.JSON)
	switch {
	case value == nil, encoded && len(data) == 0:
		return nil, nil
	case !encoded:
		data, err = json.Marshal(value)
	case jsonvalue.CheckDepth(data) != nil, !fastjson.Valid(data):
		// The fast parser has no limit on depth, and no good words for a fault.
		err = json.Unmarshal(data, new(any))
	}
	switch {
	case err != nil:
		return nil, wire.Errorf(wire.Invalid, "%s is not JSON: %v", what, err)
	case !utf8.Valid(data):
		return nil, wire.Errorf(wire.Invalid, "%s is not UTF-8 text", what)
	case len(data) > wire.DefaultMaxValue:
		return nil, wire.Errorf(wire.TooLarge, "%s is %d bytes, and the limit is %d", what, len(data), wire.DefaultMaxValue)
	}
	return data, nil
}
