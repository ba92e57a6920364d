package owner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/wire"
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
	o.routing = routing{epoch, stop}
	feeds, err := o.ledger.Feeds()
	for _, feed := range feeds {
		r := &router{owner: o, Feed: feed, epoch: epoch}
		o.helpers.Go(func() { o.persist(ctx, "read events from "+r.streamName(), r.run) })
	}
	return err
}

// A router copies the events that a partition's flows care for from one stream into its log.
type router struct {
	scheduler.Feed
	owner *owner
	epoch uint64
}

func (r *router) streamName() string { return cmp.Or(r.Stream, r.owner.link.Namespace.EventStream()) }

func (r *router) run(ctx context.Context) error {
	stream, err := r.owner.link.JetStream.Stream(ctx, r.streamName())
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	messages, after := make(chan broker.Message, eventsPerEntry), r.After
	r.owner.helpers.Go(func() {
		fail(broker.Follow(ctx, stream, after, func(msg broker.Message) error {
			select {
			case messages <- msg:
			case <-ctx.Done():
			}
			return nil
		}))
	})
	idle := time.NewTicker(idleProgress)
	defer idle.Stop()
	for through := r.After; ; {
		batch := &wire.Events{Epoch: r.epoch, Stream: r.Stream, Through: through}
		select {
		case first := <-messages:
			if r.fill(batch, first, messages); batch.Events == nil {
				through = batch.Through
				continue
			}
		case <-idle.C:
			if through == r.After {
				continue
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if _, err := r.owner.log.Append(ctx, &wire.Entry{Events: batch}); err != nil {
			return err
		}
		through, r.After = batch.Through, batch.Through
	}
}

func (r *router) fill(batch *wire.Events, msg broker.Message, more chan broker.Message) {
	for size := 0; ; msg = <-more {
		name := msg.Subject
		if batch.Through = msg.Seq; r.Stream == "" {
			name = strings.TrimPrefix(name, r.owner.link.Namespace.Event(""))
		}
		if slices.ContainsFunc(r.Patterns, func(pattern string) bool { return definitions.EventMatches(pattern, name) }) {
			batch.Events, size = append(batch.Events, broker.ReadEvent(msg, name)), size+len(msg.Data)
		}
		if len(more) == 0 || len(batch.Events) == eventsPerEntry || size > eventBytesPerEntry {
			return
		}
	}
}
