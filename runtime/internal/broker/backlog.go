package broker

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/transport"
)

// ShowEvents hands over the data of the events that a stream holds now after a sequence. One that is gone holds none.
func ShowEvents(ctx context.Context, l *transport.Link, name string, after uint64, show func([]byte)) error {
	stream, info, err := inspect(ctx, l.JetStream, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	for after < info.State.LastSeq {
		msg, err := next(ctx, stream, ">", after+1)
		if err != nil || msg == nil {
			return err
		}
		after = msg.Sequence
		if l.IsEventPart(msg) {
			continue
		}
		event, err := FetchEvent(ctx, l, stream, *msg, "")
		if err != nil {
			return err
		}
		show(event.Data)
	}
	return nil
}
