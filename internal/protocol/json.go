package protocol

import (
	"bytes"
	"sync"

	"github.com/segmentio/encoding/json"

	"github.com/braidflow/braid/runtime/wire"
)

// Marshal encodes one of this package's messages. Each JSON in it must be valid.
func Marshal(message any) ([]byte, error) {
	if message, ok := message.(framed); ok {
		return marshalFramed(message)
	}
	buffer := buffers.Get().(*[]byte)
	data, err := json.Append((*buffer)[:0], message, json.SortMapKeys|json.TrustRawMessage)
	if cap(data) > largestPooled {
		return data, err
	}
	*buffer = data
	defer buffers.Put(buffer)
	return bytes.Clone(data), err
}

// MustMarshal is Marshal for a message whose JSON parts were checked on their way in.
func MustMarshal(message any) []byte {
	data, err := Marshal(message)
	if err != nil {
		panic(err)
	}
	return data
}

// largestPooled keeps the pool from holding on to the memory of large values.
const largestPooled = 2 << 20

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Unmarshal decodes one of this package's messages.
func Unmarshal(data []byte, message any) error {
	if message, ok := message.(framed); ok {
		return unmarshalFramed(data, message)
	}
	if bytes.HasPrefix(data, []byte(`{"exchange":{`)) {
		// Exchanges are most of the traffic, and growing their lists would be most of its garbage.
		const most = 4096
		count := min(bytes.Count(data, []byte(`{"token":`)), most)
		switch message := message.(type) {
		case *Entry:
			message.Exchange = &Exchange{Reports: make([]wire.Report, 0, count)}
		case *Reply:
			message.Exchange = &Exchanged{Tasks: make([]wire.Task, 0, count)}
		}
	}
	return json.Unmarshal(data, message)
}
