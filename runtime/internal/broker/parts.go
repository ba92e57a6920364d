package broker

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Past these bounds, parts are read from the stream again.
const (
	maxHeldBytes = 2 * wire.DefaultMaxValue
	maxHeldTime  = 30 * time.Second
)

func isPart(msg *Message) bool { return msg.Header.Get(protocol.HeaderPart) != "" }

// heldParts is a stream that gives each part that has just been delivered, once, without asking the server for it again.
type heldParts struct {
	jetstream.Stream
	parts map[uint64]*Message
	bytes int
	// latest is when the last part was stored.
	latest time.Time
}

// notice is told of each message that is delivered.
func (h *heldParts) notice(msg *Message) {
	if h.bytes > maxHeldBytes || h.bytes > 0 && msg.Time.Sub(h.latest) > maxHeldTime {
		clear(h.parts)
		h.bytes = 0
	}
	if isPart(msg) {
		h.parts[msg.Sequence] = new(*msg)
		h.bytes += len(msg.Data)
		h.latest = msg.Time
	}
}

func (h *heldParts) GetMsg(ctx context.Context, seq uint64, options ...jetstream.GetMsgOpt) (*Message, error) {
	part := h.parts[seq]
	if part == nil {
		return h.Stream.GetMsg(ctx, seq, options...)
	}
	delete(h.parts, seq)
	h.bytes -= len(part.Data)
	return part, nil
}
