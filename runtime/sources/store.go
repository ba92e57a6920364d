package sources

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
)

// A message is any broker's.
type message struct {
	// place is where the broker has it, which is its id unless the producer gave one.
	place, id string
	// headers are named in lower case.
	headers map[string]string
	body    []byte
}

// eventID is the same for every delivery of a message, and differs between the sources that read it.
func (s *source) eventID(m *message) string {
	const longest = 200
	origin := s.Connection + "/" + cmp.Or(s.Topic, s.Queue, s.Stream)
	key := cmp.Or(m.id, m.headers["idempotency-key"], m.place)
	id := protocol.Escape(s.Event) + "/" + protocol.Escape(origin+"/"+key)
	if len(id) > longest {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(id)))
	}
	return id
}

// store returns once the event is stored, or with an error when ctx ends. For a message that is
// too large it stores a note, which shows among the refused events, and reports that it is not whole.
func (s *source) store(ctx context.Context, m *message) (whole bool, err error) {
	msg := &nats.Msg{Subject: s.link.Namespace.Event(s.Event), Data: m.body, Header: nats.Header{nats.MsgIdHdr: {s.eventID(m)}}}
	for _, attribute := range []string{"traceparent", "id", "source"} {
		// Each protocol has its own prefix for the attributes of a CloudEvent.
		for _, prefix := range []string{"ce-", "ce_", "cloudevents:", "cloudevents_"} {
			copyHeader(msg, "ce-"+attribute, m.headers[prefix+attribute])
		}
	}
	copyHeader(msg, "traceparent", m.headers["traceparent"])
	copyHeader(msg, protocol.HeaderChain, m.headers[strings.ToLower(protocol.HeaderChain)])
	whole = len(m.body) <= s.set.MaxBytes
	if !whole {
		name := cmp.Or(m.id, m.place)
		s.logger.Error("a message is too large to be an event", zap.String("message", name), zap.Int("bytes", len(m.body)))
		msg.Data = fmt.Appendf(nil, "message %s of connection %s is too large to be an event: %d bytes",
			name, s.Connection, len(m.body))
	}
	stored := s.persist(ctx, "an event was not stored; trying again", func(ctx context.Context) error {
		_, err := (*transport.Link)(s.link).StoreEvent(ctx, msg)
		return err
	})
	if !stored {
		return false, ctx.Err()
	}
	return whole, nil
}

func copyHeader(msg *nats.Msg, name, value string) {
	const longest = 2 << 10
	if len(value) > longest || strings.ContainsAny(value, "\r\n") {
		value = fmt.Sprintf("%x", sha256.Sum256([]byte(value)))
	}
	if value != "" {
		msg.Header.Set(name, value)
	}
}
