// Package ledger drives the scheduler's core against a store: it takes a partition over, applies batches
// of entries, commits them, and tracks their effects. It has no goroutine, clock or connection of its own,
// so a real owner, the simulation and flowtest all run the same code.
package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
	"github.com/braidflow/braid/scheduler/format1"
)

// ErrDeposed means that a later term has begun.
var ErrDeposed = errors.New("another scheduler has taken the partition")

// A Ledger is one term over a partition's state. It is void after any error.
// One goroutine may commit a batch while another applies the next; a read of the store waits for the commits before it.
type Ledger struct {
	*scheduler.Core
	// Converted is set if the store was of an earlier format, and SetAside says which versions did not come along.
	Converted bool
	SetAside  []error

	store store.Partition
	// owned is set if the ledger logged an Own entry, so that a later one ends its term.
	owned bool
	// head is what the store holds once all that was applied is committed.
	head store.Head
	// last is the batch that was applied last, until it is known to be stored.
	last *Batch
}

// A Batch has been applied. Nothing of it may be let out before its commit.
type Batch struct {
	*scheduler.Outcome
	// Deliveries were applied. Rest did not fit, and begin the next batch.
	Deliveries, Rest []Delivery

	from, to store.Head
	lastRow  uint64
	// stored is closed once the commit has succeeded.
	stored chan struct{}
}

// Head is what the store holds once all that was applied is committed.
func (l *Ledger) Head() store.Head { return l.head }

// Apply applies the entries that follow the last batch, or as many of them as fit in one.
func (l *Ledger) Apply(deliveries []Delivery) (*Batch, error) {
	entries := entriesOf(deliveries)
	for _, logged := range entries {
		if l.owned && logged.Entry.Own != nil && logged.Seq > l.head.Epoch {
			return nil, ErrDeposed
		}
	}
	if err := format1.Entries(entries, l.Rules()); err != nil {
		return nil, err
	}
	outcome, err := l.Core.Apply(entries)
	if err != nil {
		return nil, err
	}
	rest := deliveries[len(outcome.Replies):]
	deliveries = deliveries[:len(outcome.Replies)]
	for i := range deliveries {
		outcome.Replies[i] = vet(&deliveries[i], outcome.Replies[i])
	}
	last := deliveries[len(deliveries)-1]
	next := store.Head{Epoch: l.head.Epoch, Position: last.Seq, Mark: last.Mark}
	batch := &Batch{Outcome: outcome, Deliveries: deliveries, Rest: rest, from: l.head, to: next, stored: make(chan struct{})}
	_, batch.lastRow = l.Outbox()
	l.head = next
	l.last = batch
	return batch, nil
}

// Commit stores batches in the order of their applying. After an error, the caller ends the term's context.
func (l *Ledger) Commit(ctx context.Context, batch *Batch) error {
	if err := l.store.Commit(ctx, batch.from, batch.to, batch.Changes); err != nil {
		return err
	}
	batch.Changes.Release()
	close(batch.stored)
	return nil
}

// ApplyAndCommit is for callers that do not overlap the two.
func (l *Ledger) ApplyAndCommit(ctx context.Context, deliveries []Delivery) (*Batch, error) {
	batch, err := l.Apply(deliveries)
	if err != nil {
		return nil, err
	}
	return batch, l.Commit(ctx, batch)
}

// CaughtUp reports whether all that was logged before this term has been applied. Effects wait for that.
func (l *Ledger) CaughtUp() bool { return l.head.Position >= l.head.Epoch }

// CatchUp applies deliveries until CaughtUp holds, and returns once they are stored.
// It gives each batch to commit, which may return before it has called Commit.
func (l *Ledger) CatchUp(ctx context.Context, from <-chan Delivery, commit func(context.Context, *Batch) error) (err error) {
	var deliveries []Delivery
	for !l.CaughtUp() || len(deliveries) > 0 {
		if len(deliveries) == 0 {
			deliveries, err = nextBatch(ctx, from)
		}
		if err != nil {
			return err
		}
		batch, err := l.Apply(deliveries)
		if err != nil {
			return err
		}
		deliveries = batch.Rest
		if err := commit(ctx, batch); err != nil {
			return err
		}
	}
	return l.settle(ctx)
}

// TickDue reports whether a timer waits for a Tick entry.
func (l *Ledger) TickDue(now time.Time) (bool, error) {
	next, err := l.NextTimer(now)
	return !next.IsZero() && !next.After(now), err
}
