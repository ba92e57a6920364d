package transport

import (
	"bytes"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
)

// An ack is JetStream's answer to a publish. Unlike a scheduler's reply, it names its stream.
type ack struct {
	Stream *string             `json:"stream"`
	Error  *jetstream.APIError `json:"error"`
}

// parseAck returns nil for any other message.
func parseAck(data []byte) *ack {
	const longest = 1024
	if len(data) > longest || !bytes.Contains(data, []byte(`"stream"`)) {
		return nil
	}
	parsed := &ack{}
	if protocol.Unmarshal(data, parsed) != nil || parsed.Stream == nil {
		return nil
	}
	return parsed
}

// Acknowledged returns nil if the answer to a publish says that a stream stored it.
func Acknowledged(answer []byte) error {
	if bytes.HasPrefix(answer, []byte(`{"stream":`)) && !bytes.Contains(answer, []byte(`"error"`)) {
		return nil
	}
	ack := parseAck(answer)
	switch {
	case ack == nil:
		return jetstream.ErrNoStreamResponse
	case ack.Error != nil:
		return ack.Error
	}
	return nil
}
