package sources

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/executors/mq"
)

func (s *source) readNATS(ctx context.Context) error {
	remote, err := mq.DialNATS(s.connection, s.link.Namespace)
	if err != nil {
		return err
	}
	defer remote.Close()
	remote.Conn.SetDisconnectErrHandler(func(conn *nats.Conn, _ error) { go s.reportOutage(ctx, conn) })
	consumer, err := remote.JetStream.Consumer(ctx, s.Stream, s.group())
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		config := jetstream.ConsumerConfig{Durable: s.group(), FilterSubject: s.Subject, AckPolicy: jetstream.AckExplicitPolicy}
		if s.From == "latest" {
			config.DeliverPolicy = jetstream.DeliverNewPolicy
		}
		consumer, err = remote.JetStream.CreateConsumer(ctx, s.Stream, config)
	}
	if err != nil {
		return fmt.Errorf("the stream %s: %w", s.Stream, err)
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(batch))
	if err != nil {
		return err
	}
	defer handBack(messages)
	for {
		msg, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		if err := s.takeMessage(ctx, msg); err != nil {
			return errors.Join(err, msg.Nak())
		}
	}
}

// reportOutage only complains. The client reconnects by itself, and keeps the messages that it has fetched in their order.
func (s *source) reportOutage(ctx context.Context, conn *nats.Conn) {
	s.persist(ctx, cannotRead, func(context.Context) error {
		if conn.IsReconnecting() {
			return errors.New("the connection to NATS is lost")
		}
		return nil
	})
}

// handBack returns what was fetched ahead, which would otherwise wait out its acknowledgement period
// while later messages overtook it.
func handBack(messages jetstream.MessagesContext) {
	defer messages.Stop()
	messages.Drain()
	for {
		msg, err := messages.Next(jetstream.NextMaxWait(time.Second))
		if err != nil || msg.Nak() != nil {
			return
		}
	}
}

func (s *source) takeMessage(ctx context.Context, msg jetstream.Msg) error {
	at, err := msg.Metadata()
	if err != nil {
		return err
	}
	place := fmt.Sprintf("%d-%d", at.Sequence.Stream, at.Timestamp.UnixMilli())
	m := &message{place: place, headers: map[string]string{}, body: msg.Data()}
	for name := range msg.Headers() {
		m.headers[strings.ToLower(name)] = msg.Headers().Get(name)
	}
	m.id = m.headers["nats-msg-id"]
	switch whole, err := s.store(ctx, m); {
	case err != nil:
		return err
	case whole:
		return msg.Ack()
	}
	return msg.Term()
}
