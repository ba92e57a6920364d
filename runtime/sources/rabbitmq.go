package sources

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/braidflow/braid/executors/mq/rabbitmq"
)

func (s *source) readRabbitMQ(ctx context.Context) error {
	conn, err := rabbitmq.Dial(ctx, s.connection)
	if err != nil {
		return err
	}
	defer rabbitmq.HangUp(conn)
	channel, err := conn.Channel()
	if err != nil {
		return err
	}
	if err := channel.Qos(batch, 0, false); err != nil {
		return err
	}
	const autoAck = false
	deliveries, err := channel.Consume(s.Queue, "", autoAck, false, false, false, nil)
	for err == nil {
		select {
		case delivery, open := <-deliveries:
			if !open {
				return errors.New("RabbitMQ closed the connection, or the queue was deleted")
			}
			err = s.takeDelivery(ctx, &delivery)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (s *source) takeDelivery(ctx context.Context, delivery *amqp.Delivery) error {
	// A queue gives a message no position, and equal bodies may be different events. So without
	// the producer's id, a second delivery is a second event, rather than a risk of losing one.
	m := &message{place: rand.Text(), id: delivery.MessageId, headers: map[string]string{}, body: delivery.Body}
	for name, value := range delivery.Headers {
		switch text := value.(type) {
		case string:
			m.headers[strings.ToLower(name)] = text
		case []byte:
			m.headers[strings.ToLower(name)] = string(text)
		}
	}
	switch whole, err := s.store(ctx, m); {
	case err != nil:
		return err
	case whole:
		return delivery.Ack(false)
	}
	// The queue's dead-letter exchange, if it has one, keeps the message.
	const requeue = false
	return delivery.Reject(requeue)
}
