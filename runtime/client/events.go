package client

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	maxEventID = 1024
	// catchingUp bounds CatchUp, so that a backlog of events does not hold up those who look into it.
	catchingUp = 2 * time.Second
)

// An Event triggers flows and wakes waits.
type Event struct {
	Name string
	// Data is encoded as JSON.
	Data any
	// Source and ID are a CloudEvent's: a second event with the same two starts nothing new.
	Source, ID string
}

// Emit publishes an event, and returns once it is stored. An idempotency key becomes its id.
func (c *Client) Emit(ctx context.Context, name string, data any) error {
	return c.Publish(ctx, Event{Name: name, Data: data})
}

// Publish is Emit in full.
func (c *Client) Publish(ctx context.Context, event Event) error {
	msg, err := c.eventMessage(ctx, event)
	if err != nil {
		return err
	}
	if err := bindKey(ctx, "publish", event.Name, msg.Data, event.Source, event.ID); err != nil {
		return err
	}
	if err := c.link.TroubleEverywhere(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, transport.Patience)
	defer cancel()
	sequence, err := c.link.StoreEvent(ctx, msg)
	if err != nil {
		return wire.Errorf(wire.Unavailable, "the event was not stored: %v", err)
	}
	c.notePublished(sequence)
	return nil
}

func (c *Client) notePublished(sequence uint64) {
	for {
		last := c.published.Load()
		if last >= sequence || c.published.CompareAndSwap(last, sequence) {
			return
		}
	}
}

func (c *Client) eventMessage(ctx context.Context, event Event) (*nats.Msg, error) {
	if err := names.CheckEventName(event.Name, false); err != nil {
		return nil, wire.Errorf(wire.Invalid, "%v", err)
	}
	if !utf8.ValidString(event.Name) {
		return nil, wire.Errorf(wire.Invalid, "the event's name %q is not UTF-8 text", event.Name)
	}
	if id := event.Source + event.ID; len(id) > maxEventID || strings.ContainsFunc(id, unicode.IsControl) {
		const format = "an event's source and id hold up to %d bytes together, and no control characters"
		return nil, wire.Errorf(wire.Invalid, format, maxEventID)
	}
	data, err := encode("the event", event.Data)
	msg := &nats.Msg{Subject: c.link.Namespace.Event(event.Name), Data: data, Header: nats.Header{}}
	if key := keyOf(ctx); key != "" {
		msg.Header.Set(nats.MsgIdHdr, protocol.Escape(event.Name)+"/"+protocol.Escape(key))
	}
	if event.ID != "" {
		msg.Header.Set("ce-source", event.Source)
		msg.Header.Set("ce-id", event.ID)
	}
	if trace := traceOf(ctx); trace != "" {
		msg.Header.Set("traceparent", trace)
	}
	return msg, err
}

// CatchUp waits, for up to two seconds, until the events that this client has published
// have started their runs and woken their waits.
func (c *Client) CatchUp(ctx context.Context) {
	target := c.published.Load()
	if target == 0 {
		return
	}
	bounded, cancel := context.WithTimeout(ctx, catchingUp)
	defer cancel()
	pauses := backoff.Backoff{First: 200 * time.Microsecond, Last: 50 * time.Millisecond}
	for c.lags(bounded, target) {
		if !pauses.Wait(bounded) {
			break
		}
	}
	if ctx.Err() == nil {
		c.published.CompareAndSwap(target, 0)
	}
}

// lags reports whether a partition is known not to have seen the event with a sequence.
func (c *Client) lags(ctx context.Context, sequence uint64) bool {
	pick := func(a *protocol.Answer) []*uint64 { return []*uint64{a.Seen} }
	seen, err := collect(ctx, c, "", &protocol.Query{Routed: true}, pick)
	return err == nil && slices.ContainsFunc(seen, func(through *uint64) bool { return through != nil && *through < sequence })
}
