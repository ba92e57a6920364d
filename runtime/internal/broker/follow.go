package broker

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A Message is one stored message of a stream.
type Message struct {
	Seq     uint64
	Time    time.Time
	Subject string
	Header  nats.Header
	Data    []byte
}

const (
	// prefetch bounds the memory of messages that were sent but not yet handled.
	prefetch  = 16 << 20
	heartbeat = time.Second
)

// Follow hands a stream's messages after a sequence to handle, in order. It returns when
// ctx ends, handle fails, or a message may have been missed; the caller then follows anew.
func Follow(ctx context.Context, stream jetstream.Stream, after uint64, handle func(Message) error) error {
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1, AckPolicy: jetstream.AckNonePolicy,
		MemoryStorage: true, Replicas: 1, InactiveThreshold: 30 * time.Second,
	})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var delivered uint64
	consuming, err := consumer.Consume(func(msg jetstream.Msg) {
		meta, err := msg.Metadata()
		switch delivered++; {
		case ctx.Err() != nil:
		case err != nil:
			stop(err)
		case meta.Sequence.Consumer != delivered:
			stop(fmt.Errorf("a delivery from the stream %s was lost", meta.Stream))
		default:
			if err := handle(Message{meta.Sequence.Stream, meta.Timestamp, msg.Subject(), msg.Headers(), msg.Data()}); err != nil {
				stop(err)
			}
		}
	}, jetstream.PullMaxBytes(prefetch), jetstream.PullHeartbeat(heartbeat),
		jetstream.ConsumeErrHandler(func(_ jetstream.ConsumeContext, err error) { stop(err) }))
	if err != nil {
		return err
	}
	defer consuming.Stop()
	<-ctx.Done()
	return context.Cause(ctx)
}
