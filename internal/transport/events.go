package transport

import (
	"context"
	"maps"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
)

// The parts of all large events share one subject, so that none can be taken for an event of a longer name.

// PrepareEvent is Prepare for an event, which keeps its subject and headers.
func (l *Link) PrepareEvent(ctx context.Context, event *nats.Msg) (*nats.Msg, error) {
	last, err := l.Prepare(ctx, l.Namespace.LargeEvent(), event.Data)
	if err != nil {
		return nil, err
	}
	if last.Header == nil {
		return event, nil
	}
	last.Subject = event.Subject
	maps.Copy(last.Header, event.Header)
	return last, nil
}

// StoreEvent puts an event of any size on its stream, and returns its sequence.
func (l *Link) StoreEvent(ctx context.Context, event *nats.Msg) (uint64, error) {
	last, err := l.PrepareEvent(ctx, event)
	if err != nil {
		return 0, err
	}
	return l.publish(ctx, last)
}

// IsEventPart reports whether a stored message is no event, but a part of a later one.
func (l *Link) IsEventPart(msg *jetstream.RawStreamMsg) bool {
	return msg.Header.Get(protocol.HeaderPart) != "" && msg.Subject == protocol.Parts(l.Namespace.LargeEvent())
}

// WholeEvent is Whole for an event.
func (l *Link) WholeEvent(ctx context.Context, stream jetstream.Stream, last jetstream.RawStreamMsg) ([]byte, error) {
	last.Subject = l.Namespace.LargeEvent()
	return Whole(ctx, stream, &last)
}
