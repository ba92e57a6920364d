package owner

import (
	"context"
	"time"

	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/runtime/wire"
)

// A commit is an applied batch, with all that is to be said once it is stored.
type commit struct {
	*ledger.Batch
	// news brings, by inbox, the watched runs that ended.
	news chan map[string][]*wire.Run
	// quiet batches are part of a catch-up.
	quiet bool
}

func (o *owner) apply(ctx context.Context, deliveries []ledger.Delivery) error {
	batch, err := o.ledger.Apply(deliveries)
	if err != nil {
		return err
	}
	if len(batch.Rest) > 0 {
		o.rest <- batch.Rest
	}
	o.review(batch)
	o.watchStarts(batch)
	o.clock.observe(batch.Deliveries)
	o.outbox.Applied(batch)
	c := &commit{Batch: batch, news: make(chan map[string][]*wire.Run, 1)}
	defer close(c.news)
	if err := o.submit(ctx, c); err != nil {
		return err
	}
	// A run that has left the cache can be read only once its batch is stored.
	news, err := o.newsOf(batch.Ended)
	c.news <- news
	return err
}

// submitQuietly takes a batch of the catch-up.
func (o *owner) submitQuietly(ctx context.Context, batch *ledger.Batch) error {
	o.review(batch)
	o.hold(batch)
	return o.submit(ctx, &commit{Batch: batch, quiet: true})
}

// submit hands a batch to commitAll, so that the next one is applied while it is being stored.
func (o *owner) submit(ctx context.Context, c *commit) error {
	o.appliedAt = c.Deliveries[len(c.Deliveries)-1].Time
	select {
	case o.commits <- c:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// commitAll stores each batch, and only then lets its effects out.
func (o *owner) commitAll(ctx context.Context) error {
	for {
		select {
		case c := <-o.commits:
			if err := o.ledger.Commit(ctx, c.Batch); err != nil {
				return err
			}
			if !c.quiet {
				o.release(c)
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (o *owner) release(c *commit) {
	for i, reply := range c.Replies {
		if reply != nil {
			o.respond(c.Deliveries[i].Entry.Reply, reply)
		}
	}
	o.revoke(c.Revoked)
	o.announce(c.Ready)
	if observe := o.supervisor.Observe; observe != nil {
		lag := time.Since(c.Deliveries[0].Time)
		observe(Batch{Partition: o.partition, Entries: len(c.Deliveries), Lag: lag, Samples: c.Samples})
	}
	for inbox, runs := range <-c.news {
		o.respond(inbox, runs)
	}
	if c.Rows != nil {
		o.outbox.Committed(c.Batch)
		signal(o.committed)
	}
}
