package owner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/scheduler"
)

const (
	eventsPerEntry     = 512
	eventBytesPerEntry = 512 << 10
	// idleProgress is how often a router logs that it has passed events that no flow wanted.
	idleProgress = 10 * time.Second
)

type routing struct {
	epoch uint64
	stop  context.CancelFunc
	// seen is how far the router of Braid's own stream has got, counting the events that it passed over.
	seen     *atomic.Uint64
	horizons []*horizon
}

// route starts new routers whenever the partition's patterns have changed.
func (o *owner) route(ctx context.Context) error {
	epoch := o.ledger.Routing()
	if epoch == o.routing.epoch {
		return nil
	}
	if o.routing.stop != nil {
		o.routing.stop()
	}
	ctx, stop := context.WithCancel(ctx)
	feeds, err := o.ledger.Feeds()
	o.routing = routing{epoch: epoch, stop: stop}
	for _, feed := range feeds {
		r := &router{owner: o, Feed: feed, epoch: epoch, seen: new(atomic.Uint64)}
		r.horizon = newHorizon(ctx, o)
		o.routing.horizons = append(o.routing.horizons, r.horizon)
		if feed.Stream == "" {
			o.routing.seen = r.seen
			r.prefix = o.link.Namespace.Event("")
		}
		o.helpers.Go(func() { o.persist(ctx, "read events from "+r.streamName(), r.run) })
	}
	return err
}

// A router copies the events that a partition's flows care for from one stream into its log.
type router struct {
	scheduler.Feed
	owner *owner
	epoch uint64
	seen  *atomic.Uint64
	// prefix is the part of a subject before the event's name.
	prefix  string
	horizon *horizon
}

func (r *router) streamName() string { return cmp.Or(r.Stream, r.owner.link.Namespace.EventStream()) }

func (r *router) run(ctx context.Context) error {
	l := r.owner.link
	stream, after, err := broker.Resume(ctx, l.JetStream, r.streamName(), r.After, r.Stored)
	if err != nil {
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			r.horizon.passMissing()
		}
		r.owner.remake(ctx, l.Namespace.EventStream(), err)
		return err
	}
	if after < r.After {
		r.owner.logger.Warn("a stream of events was made anew or has lost its end; reading on from its first new message",
			zap.String("stream", r.streamName()), zap.Uint64("was", r.After), zap.Uint64("now", after))
		// That ends the epoch, and so brings a new router.
		return r.log(ctx, &protocol.Events{Epoch: r.epoch, Stream: r.Stream, Through: after, Stored: r.Stored, Rewind: true})
	}
	r.horizon.aim(stream.CachedInfo())
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	messages := make(chan broker.Message, eventsPerEntry)
	pass := func(msg broker.Message) error { return broker.Pass(ctx, messages, msg, len(msg.Data)) }
	r.owner.helpers.Go(func() { fail(broker.Follow(ctx, l.Conn, stream, after, pass)) })
	idle := time.NewTicker(max(min(idleProgress, r.owner.supervisor.Margin.Age), leastInterval))
	defer idle.Stop()
	batch := protocol.Events{Epoch: r.epoch, Stream: r.Stream, Through: after}
	for {
		batch.Events = nil
		r.seen.Store(batch.Through)
		r.horizon.passThrough(batch.Through)
		select {
		case <-r.horizon.wanted():
			if err := r.horizon.look(ctx, l.JetStream, r.streamName(), batch.Through); err != nil {
				return err
			}
			continue
		case first := <-messages:
			if err := r.fill(ctx, stream, &batch, first, messages); err != nil {
				return cmp.Or(context.Cause(ctx), err)
			}
			if batch.Events == nil {
				continue
			}
		case <-idle.C:
			if batch.Through == r.After {
				continue
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := r.log(ctx, &batch); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		r.After, r.Stored = batch.Through, batch.Stored
	}
}

// log waits until the events are applied, so that a flood of them waits in their stream, and not ahead of workers' reports.
func (r *router) log(ctx context.Context, batch *protocol.Events) error {
	for !r.owner.supervisor.troubles.hasRoom() {
		if !backoff.Sleep(ctx, roomInterval) {
			return context.Cause(ctx)
		}
	}
	_, err := r.owner.link.Append(ctx, r.owner.partition, &protocol.Entry{Events: batch})
	return err
}

func (r *router) fill(
	ctx context.Context, stream jetstream.Stream, batch *protocol.Events, msg broker.Message, more chan broker.Message,
) error {
	l := r.owner.link
	for size := 0; ; msg = <-more {
		name := strings.TrimPrefix(msg.Subject, r.prefix)
		batch.Through, batch.Stored = msg.Sequence, msg.Time
		if r.wants(name) && !l.IsEventPart(&msg) {
			event, err := broker.FetchEvent(ctx, l, stream, msg, name)
			if err != nil {
				return err
			}
			batch.Events = append(batch.Events, event)
			size += max(len(msg.Data), len(event.Data))
		}
		if len(more) == 0 || len(batch.Events) == eventsPerEntry || size > eventBytesPerEntry {
			return nil
		}
	}
}

func (r *router) wants(name string) bool {
	return slices.ContainsFunc(r.Patterns, func(pattern string) bool { return names.EventMatches(pattern, name) })
}
