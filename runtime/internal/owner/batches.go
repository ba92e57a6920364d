package owner

import (
	"context"
	"time"

	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/wire"
)

// Limits of one batch. It takes what is already waiting, and never waits for more.
const (
	batchEntries = 512
	batchBytes   = 1 << 20
)

// A commit is an applied batch, with all that is to be said once it is stored.
type commit struct {
	*applied
	deliveries []broker.Delivery
	// news has, by inbox, the watched runs that ended.
	news map[string][]*wire.Run
	// rows is the last row of the outbox.
	rows uint64
	// quiet batches are part of a catch-up.
	quiet bool
}

func gather(first broker.Delivery, more chan broker.Delivery) []broker.Delivery {
	batch, size := []broker.Delivery{first}, first.Size
	for len(more) > 0 && len(batch) < batchEntries && size < batchBytes {
		next := <-more
		batch, size = append(batch, next), size+next.Size
	}
	return batch
}

func (o *owner) apply(ctx context.Context, deliveries []broker.Delivery) (err error) {
	c := &commit{deliveries: deliveries, quiet: !o.serving}
	if c.applied, err = o.ledger.apply(deliveries); err != nil {
		return err
	}
	if o.review(c); o.serving {
		o.clock.observe(deliveries)
		o.outbox.add(c.Rows)
		if c.news, err = o.newsOf(c.Ended); err != nil {
			return err
		}
	}
	_, c.rows = o.ledger.Outbox()
	o.appliedAt = deliveries[len(deliveries)-1].Time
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
			if err := o.ledger.commit(ctx, c.applied); err != nil {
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
			o.respond(c.deliveries[i].Entry.Reply, reply)
		}
	}
	o.revoke(c.Revoked)
	o.announce(c.Ready)
	if observe := o.supervisor.Observe; observe != nil {
		observe(Batch{Partition: o.partition, Entries: len(c.deliveries), Lag: time.Since(c.deliveries[0].Time), Samples: c.Samples})
	}
	for inbox, runs := range c.news {
		o.respond(inbox, runs)
	}
	if c.Rows != nil {
		o.outbox.stored.Store(c.rows)
		signal(o.committed)
	}
}
