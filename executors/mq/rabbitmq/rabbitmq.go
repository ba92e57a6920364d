// Package rabbitmq lets mq nodes publish to RabbitMQ. A node's ref is the routing key.
package rabbitmq

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/executors/internal/call"
	"github.com/braidflow/braid/executors/mq"
)

const (
	// directReply is the broker's stand-in for a reply queue.
	directReply  = "amq.rabbitmq.reply-to"
	idleChannels = 64
	// maxShortString bounds a routing key, a message's id and a header's name.
	maxShortString = 255
	maxHeaders     = 64 << 10
)

// Dial connects to a connection's broker, unless ctx ends first.
func Dial(ctx context.Context, c *connections.Connection) (*amqp.Connection, error) {
	ctx, cancel := context.WithTimeout(ctx, call.DefaultTimeout/2)
	defer cancel()
	keep := func() bool { return true }
	config := amqp.Config{TLSClientConfig: c.TLSConfig.Clone(), Dial: func(network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		if err == nil {
			keep = context.AfterFunc(ctx, func() { _ = socket.Close() })
		}
		return socket, err
	}}
	if c.Username != "" {
		config.SASL = []amqp.Authentication{&amqp.PlainAuth{Username: c.Username, Password: c.Password}}
	}
	conn, err := amqp.DialConfig(c.URL, config)
	keep()
	if err != nil {
		return nil, fmt.Errorf("cannot connect to RabbitMQ: %w", err)
	}
	return conn, nil
}

// HangUp closes a connection without waiting long for a broker that has stopped reading.
func HangUp(conn *amqp.Connection) { _ = conn.CloseDeadline(time.Now().Add(time.Second)) }

// New returns the target of a named connection. It connects when it is first used, and again after a loss.
func New(c *connections.Connection) mq.Target {
	return &target{connection: c, idle: make(chan *channel, idleChannels)}
}

// A Receipt says where a message was routed.
type Receipt struct {
	Exchange   string `json:"exchange"`
	RoutingKey string `json:"routing_key"`
}

type target struct {
	connection *connections.Connection
	idle       chan *channel
	mutex      sync.Mutex
	conn       *amqp.Connection
}

// A channel carries one message at a time, so whatever comes back on it concerns that message.
type channel struct {
	*amqp.Channel
	returned chan amqp.Return
	closed   chan *amqp.Error
}

func (t *target) connect(ctx context.Context) (_ *amqp.Connection, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.conn == nil || t.conn.IsClosed() {
		t.conn, err = Dial(ctx, t.connection)
	}
	return t.conn, err
}

func (t *target) take(ctx context.Context) (*channel, error) {
	for {
		select {
		case ch := <-t.idle:
			if !ch.IsClosed() {
				return ch, nil
			}
		default:
			conn, err := t.connect(ctx)
			if err != nil {
				return nil, err
			}
			opened, err := conn.Channel()
			if err != nil {
				return nil, err
			}
			returned := opened.NotifyReturn(make(chan amqp.Return, 1))
			closed := opened.NotifyClose(make(chan *amqp.Error, 1))
			return &channel{opened, returned, closed}, opened.Confirm(false)
		}
	}
}

// use lends a channel. The library's calls can outlast their context, so they run apart from the task.
func (t *target) use(ctx context.Context, work func(*channel) (reusable bool, err error)) error {
	done := make(chan error, 1)
	go func() {
		ch, err := t.take(ctx)
		if err != nil {
			done <- err
			return
		}
		reusable, err := work(ch)
		done <- err
		if reusable && err == nil {
			select {
			case t.idle <- ch:
				return
			default:
			}
		}
		_ = ch.Close() // it may be closed already
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t *target) send(ctx context.Context, ch *channel, message *mq.Message, replyTo string) error {
	publishing := amqp.Publishing{
		Headers: amqp.Table{}, ContentType: message.Headers.Get(call.HeaderType), DeliveryMode: amqp.Persistent,
		MessageId: message.ID, Timestamp: time.Now(), ReplyTo: replyTo, Body: message.Body,
	}
	if len(message.ID) > maxShortString {
		publishing.MessageId = fmt.Sprintf("%x", sha256.Sum256([]byte(message.ID)))
	}
	longest := max(len(message.To), len(publishing.ContentType))
	size := 0
	for name, value := range message.Headers {
		publishing.Headers[name] = value
		longest = max(longest, len(name))
		size += len(name) + len(value)
	}
	// The broker would close the connection, which other tasks share.
	if longest > maxShortString || size > maxHeaders {
		return call.Invalid("RabbitMQ takes %d bytes of a routing key or a header's name, and %d of headers",
			maxShortString, maxHeaders)
	}
	publishing.CorrelationId = publishing.MessageId
	const mandatory, immediate = true, false
	exchange := t.connection.Exchange
	confirmation, err := ch.PublishWithDeferredConfirmWithContext(ctx, exchange, message.To, mandatory, immediate, publishing)
	if err != nil {
		return err
	}
	stored, err := confirmation.WaitContext(ctx)
	switch {
	case err != nil:
		return context.Cause(ctx)
	// A message that no queue took comes back before it is confirmed.
	case len(ch.returned) > 0:
		return errors.New("no queue stored the message: none is bound to its routing key")
	case !stored:
		return ch.failure("RabbitMQ refused the message; its queue may be full")
	}
	return nil
}

func (ch *channel) failure(otherwise string) error {
	select {
	case cause := <-ch.closed:
		return cmp.Or(cause, amqp.ErrClosed)
	default:
		return errors.New(otherwise)
	}
}

func (t *target) Publish(ctx context.Context, message *mq.Message) (any, error) {
	err := t.use(ctx, func(ch *channel) (bool, error) { return true, t.send(ctx, ch, message, "") })
	return Receipt{t.connection.Exchange, message.To}, err
}

func (t *target) Request(ctx context.Context, message *mq.Message) ([]byte, error) {
	var body []byte
	err := t.use(ctx, func(ch *channel) (bool, error) {
		const autoAck = true
		replies, err := ch.Consume(directReply, "", autoAck, false, false, false, nil)
		if err == nil {
			err = t.send(ctx, ch, message, directReply)
		}
		if err != nil {
			return false, err
		}
		select {
		case reply, open := <-replies:
			body = reply.Body
			if !open {
				return false, ch.failure("the channel closed before the reply came")
			}
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	})
	if err != nil {
		return nil, err
	}
	return body, nil
}

func (t *target) Close() error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.conn != nil {
		HangUp(t.conn)
	}
	return nil
}
