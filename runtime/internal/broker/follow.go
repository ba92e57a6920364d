package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A Message is one stored message of a stream.
type Message = jetstream.RawStreamMsg

const (
	// prefetch bounds the memory of messages that were sent but not yet handled.
	prefetch  = 8 << 20
	heartbeat = time.Second
	// consumerPatience bounds the tries to make one consumer.
	consumerPatience = 5 * time.Second
	// abandoned is when the server removes the consumer of a process that was killed.
	abandoned = 30 * time.Second
	// doubt is how long a consumer on a cluster may be silent before the stream is asked whether there is more.
	doubt = 2 * time.Second
)

// Follow hands a stream's messages after a sequence to handle, in order. It returns when
// ctx ends, handle fails, or a message may have been missed; the caller then follows anew.
func Follow(ctx context.Context, conn *nats.Conn, stream jetstream.Stream, after uint64, handle func(Message) error) error {
	disconnected := conn.StatusChanged(nats.RECONNECTING, nats.CLOSED)
	defer conn.RemoveStatusListener(disconnected)
	consumer, err := newConsumer(ctx, conn, stream, after)
	if err != nil {
		return fmt.Errorf("cannot read the stream %s: %w", stream.CachedInfo().Config.Name, err)
	}
	defer forget(conn, stream, consumer.CachedInfo().Name)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var delivered uint64
	at := &progress{}
	at.begun.Store(after)
	at.done.Store(after)
	go func() {
		select {
		case <-disconnected:
			stop(nats.ErrDisconnected)
		case <-ctx.Done():
		}
	}()
	if conn.ConnectedClusterName() != "" {
		go func() { stop(watchForDeafness(ctx, stream, at)) }()
	}
	return Pull(ctx, conn, consumer.CachedInfo(), pullBatch, func(msg *nats.Msg) error {
		meta, err := msg.Metadata()
		if err != nil {
			return err
		}
		delivered++
		sequence := meta.Sequence.Stream
		if meta.Sequence.Consumer != delivered || sequence <= at.begun.Swap(sequence) {
			return fmt.Errorf("a delivery from the stream %s was lost or repeated", meta.Stream)
		}
		defer at.done.Store(sequence)
		return handle(Message{Subject: msg.Subject, Sequence: sequence, Header: msg.Header, Data: msg.Data, Time: meta.Timestamp})
	})
}

// newConsumer does not wait out a try: a cluster may place the consumer on a node that has just died, and then never answers.
func newConsumer(ctx context.Context, conn *nats.Conn, stream jetstream.Stream, after uint64) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, consumerPatience)
	defer cancel()
	prefix := "braid-" + rand.Text() + "-"
	var tries atomic.Int64
	consumer, err := read(ctx, func(ctx context.Context) (jetstream.Consumer, error) {
		return stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
			Name: fmt.Sprint(prefix, tries.Add(1)), DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
			AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: abandoned,
		})
	})
	for try := range tries.Load() {
		if name := fmt.Sprint(prefix, try+1); err != nil || name != consumer.CachedInfo().Name {
			forget(conn, stream, name)
		}
	}
	return consumer, err
}

// forget asks for a consumer's removal, and does not wait: the server may be the reason why the caller stops.
func forget(conn *nats.Conn, stream jetstream.Stream, consumer string) {
	subject := jetstream.DefaultAPIPrefix + "CONSUMER.DELETE." + stream.CachedInfo().Config.Name + "." + consumer
	_ = conn.PublishRequest(subject, nats.NewInbox(), nil)
}

// progress has the sequences of the last messages whose handling has begun and ended.
type progress struct{ begun, done atomic.Uint64 }

// watchForDeafness finds a consumer whose node still sends heartbeats, but has fallen out of step with the stream.
func watchForDeafness(ctx context.Context, stream jetstream.Stream, at *progress) error {
	look := time.NewTicker(doubt)
	defer look.Stop()
	for last, overdue := at.done.Load(), 0; overdue < 3; {
		select {
		case <-look.C:
		case <-ctx.Done():
			return nil
		}
		if now := at.done.Load(); now != last || now != at.begun.Load() {
			last = now
			overdue = 0
		} else if msg, _ := next(ctx, stream, ">", last+1); msg != nil {
			overdue++
		}
	}
	return errors.New("the stream holds messages that are not being delivered")
}

// Pass sends a value of some size on a channel. A large one waits for the channel to drain, which bounds what it holds.
func Pass[T any](ctx context.Context, to chan<- T, value T, size int) error {
	for size*len(to) > prefetch && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
