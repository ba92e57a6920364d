package client

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// Emit publishes an event, and returns once it is stored. An idempotency key becomes its id.
func (c *Client) Emit(ctx context.Context, name string, data any) error {
	if err := definitions.CheckEventName(name, false); err != nil {
		return wire.Errorf(wire.Invalid, "%v", err)
	}
	encoded, err := encode("the event", data)
	if err != nil {
		return err
	}
	if err := c.link.TroubleEverywhere(); err != nil {
		return err
	}
	msg := &nats.Msg{Subject: c.link.Namespace.Event(name), Data: encoded, Header: nats.Header{}}
	if key := value[string](ctx, idempotencyKey{}); key != "" {
		msg.Header.Set(nats.MsgIdHdr, wire.Token(name)+"/"+wire.Token(key))
	}
	if trace := value[string](ctx, traceKey{}); trace != "" {
		msg.Header.Set("traceparent", trace)
	}
	ctx, cancel := context.WithTimeout(ctx, link.Patience)
	defer cancel()
	switch _, err := c.link.JetStream.PublishMsg(ctx, msg); {
	case errors.Is(err, nats.ErrMaxPayload):
		return wire.Errorf(wire.TooLarge, "the event is %d bytes, and NATS takes %d", len(encoded), c.link.Conn.MaxPayload())
	case err != nil:
		return wire.Errorf(wire.Unavailable, "the event was not stored: %v", err)
	}
	return nil
}
