package sources

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/executors/mq"
	"github.com/braidflow/braid/runtime/internal/broker"
)

func (s *source) readNATS(ctx context.Context) error {
	remote, err := mq.DialNATS(s.connection, s.link.Namespace)
	if err != nil {
		return err
	}
	defer remote.Close()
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
	err = broker.Pull(ctx, remote.Conn, consumer.CachedInfo(), batch, func(msg *nats.Msg) error {
		if err := s.takeMessage(ctx, msg); err != nil {
			return errors.Join(err, msg.Nak())
		}
		return nil
	})
	if remote.Conn.IsReconnecting() || errors.Is(err, jetstream.ErrServerShutdown) {
		return errors.New("the connection to NATS is lost")
	}
	return err
}

func (s *source) takeMessage(ctx context.Context, msg *nats.Msg) error {
	at, err := msg.Metadata()
	if err != nil {
		return err
	}
	place := fmt.Sprintf("%d-%d", at.Sequence.Stream, at.Timestamp.UnixMilli())
	m := &message{place: place, headers: map[string]string{}, body: msg.Data}
	for name := range msg.Header {
		m.headers[strings.ToLower(name)] = msg.Header.Get(name)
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
