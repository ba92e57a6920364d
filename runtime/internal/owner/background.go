package owner

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/runtime/internal/broker"
)

// background does work off the loop, again and again until it succeeds, and then runs done on the loop.
func (o *owner) background(ctx context.Context, what string, work func(context.Context) error, done func()) {
	o.helpers.Go(func() {
		if !o.persist(ctx, what, work) {
			return
		}
		o.onLoop(ctx, func() error {
			done()
			return nil
		})
	})
}

// onLoop hands work to the loop, and does not wait for it to be done. Its error ends the term.
func (o *owner) onLoop(ctx context.Context, work func() error) {
	select {
	case o.results <- work:
	case <-ctx.Done():
	}
}

// persist tries work until it succeeds. It reports false if the context ends first.
func (o *owner) persist(ctx context.Context, what string, work func(context.Context) error) bool {
	pauses := backoff.Backoff{First: 50 * time.Millisecond, Last: 2 * time.Second}
	var said string
	for {
		began := time.Now()
		err := work(ctx)
		if err == nil {
			return true
		}
		// A fault after a long stretch of work is a new one.
		if time.Since(began) > 5*pauses.Last {
			pauses.Reset()
			said = ""
		}
		if ctx.Err() == nil && err.Error() != said {
			said = err.Error()
			o.logger.Warn("cannot "+what+"; trying again", zap.Error(err))
		}
		if !pauses.Wait(ctx) {
			return false
		}
	}
}

// remake makes one of Braid's streams of events again if a fault may mean that it was deleted.
func (o *owner) remake(ctx context.Context, stream string, fault error) {
	if errors.Is(fault, jetstream.ErrStreamNotFound) || errors.Is(fault, jetstream.ErrNoStreamResponse) {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = broker.CreateStream(ctx, o.link, stream, o.supervisor.Streams) // the fault comes again if this fails
	}
}
