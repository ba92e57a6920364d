package sources

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/executors/mq"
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
	messages, err := consumer.Messages(jetstream.PullMaxMessages(batch))
	if err != nil {
		return err
	}
	defer messages.Stop()
	for {
		msg, err := messages.Next(jetstream.NextContext(ctx))
		if err == nil {
			err = s.takeMessage(ctx, msg)
		}
		if err != nil {
			return err
		}
	}
}

func (s *source) takeMessage(ctx context.Context, msg jetstream.Msg) error {
	at, err := msg.Metadata()
	if err != nil {
		return err
	}
	m := &message{place: fmt.Sprintf("%d-%d", at.Sequence.Stream, at.Timestamp.UnixMilli()), headers: map[string]string{}, body: msg.Data()}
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
