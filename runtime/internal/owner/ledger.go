package owner

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
	"github.com/braidflow/braid/scheduler/format1"
)

var errDeposed = errors.New("another scheduler has taken the partition")

// A journal is what a ledger needs of a partition's log.
type journal interface {
	Continues(ctx context.Context, head store.Head) error
	Append(ctx context.Context, entry *protocol.Entry) (uint64, error)
	Chunk(ctx context.Context, seq uint64) ([]byte, error)
}

// A ledger is one tenure over a partition's state. It has no goroutine or clock, and is void after any error.
// One goroutine may commit a batch while another applies the next; a read of the store waits for the commits before it.
type ledger struct {
	*scheduler.Core
	store store.Partition
	// head is what the store holds once all that was applied is committed.
	head store.Head
	// last is the batch that was applied last.
	last *applied
	// converted is set if the store was of an earlier format, and setAside has the flows that did not come along.
	converted bool
	setAside  []error
}

// An applied batch waits for its commit.
type applied struct {
	*scheduler.Outcome
	from, to store.Head
	// stored is closed once the commit has succeeded.
	stored chan struct{}
}

// takeOver logs an Own entry, and fences the store with its sequence.
func takeOver(ctx context.Context, partition int, log journal, state store.Partition, own protocol.Own) (*ledger, error) {
	// A log that is not the store's must not get as far as fencing it.
	head, err := state.Head(ctx)
	if err == nil {
		err = log.Continues(ctx, head)
	}
	if err != nil {
		return nil, err
	}
	own.Rules = scheduler.Version
	own.Seed = []byte(rand.Text())
	epoch, err := log.Append(ctx, &protocol.Entry{Own: &own})
	if err != nil {
		return nil, err
	}
	l, checked := &ledger{store: state}, head
	// The last owner may commit until it reads the Own entry.
	for err = store.ErrFenced; errors.Is(err, store.ErrFenced); {
		if head, err = state.Head(ctx); err != nil {
			return nil, err
		}
		// A later epoch that has not got this far is overruled; its owner is fenced, and logs another.
		if head.Position >= epoch {
			return nil, errDeposed
		}
		l.head = store.Head{Epoch: epoch, Position: head.Position, Mark: head.Mark}
		err = state.Commit(ctx, head, l.head, scheduler.Changes{})
	}
	if err == nil && head != checked {
		err = log.Continues(ctx, head)
	}
	if err != nil {
		return nil, err
	}
	stored := reader{ctx, l, log}
	if err := l.convert(stored); err != nil {
		return nil, err
	}
	l.Core, err = scheduler.Open(partition, stored)
	return l, err
}

// convert brings a store that an earlier release wrote to today's format.
func (l *ledger) convert(stored reader) error {
	for {
		step, err := format1.Next(stored)
		if step == nil {
			return err
		}
		if err := l.store.Commit(stored.ctx, l.head, l.head, step.Changes); err != nil {
			return err
		}
		l.converted = true
		l.setAside = append(l.setAside, step.SetAside...)
	}
}

// apply applies the entries that follow the last batch.
func (l *ledger) apply(deliveries []broker.Delivery) (*applied, error) {
	batch := make([]scheduler.Logged, len(deliveries))
	for i, delivery := range deliveries {
		if batch[i] = delivery.Logged; delivery.Entry.Own != nil && delivery.Seq > l.head.Epoch {
			return nil, errDeposed
		}
	}
	if err := format1.Entries(batch, l.Rules()); err != nil {
		return nil, err
	}
	outcome, err := l.Apply(batch)
	if err != nil {
		return nil, err
	}
	last := deliveries[len(deliveries)-1]
	next := store.Head{Epoch: l.head.Epoch, Position: last.Seq, Mark: last.Mark}
	l.head, l.last = next, &applied{Outcome: outcome, from: l.head, to: next, stored: make(chan struct{})}
	return l.last, nil
}

// commit stores batches in the order of their applying. After an error, the caller ends the tenure's context.
func (l *ledger) commit(ctx context.Context, batch *applied) error {
	err := l.store.Commit(ctx, batch.from, batch.to, batch.Changes)
	if err == nil {
		batch.Changes.Release()
		close(batch.stored)
	}
	return err
}

// settle waits until the store holds all that was applied.
func (l *ledger) settle(ctx context.Context) error {
	if l.last == nil {
		return nil
	}
	select {
	case <-l.last.stored:
		l.last = nil
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// caughtUp reports whether all that was logged before this tenure has been applied. Effects wait for that.
func (l *ledger) caughtUp() bool { return l.head.Position >= l.head.Epoch }

// verify checks that the store is still as this ledger left it, so that what was read from it is true.
func (l *ledger) verify(ctx context.Context) error {
	if err := l.settle(ctx); err != nil {
		return err
	}
	head, err := l.store.Head(ctx)
	if err == nil && head != l.head {
		return store.ErrFenced
	}
	return err
}

// reader lends the core the context of one tenure.
type reader struct {
	ctx    context.Context
	ledger *ledger
	log    journal
}

func (r reader) Get(keys []string) ([][]byte, error) {
	if err := r.ledger.settle(r.ctx); err != nil {
		return nil, err
	}
	return r.ledger.store.Get(r.ctx, keys)
}

func (r reader) Scan(span scheduler.Range) ([]string, error) {
	if err := r.ledger.settle(r.ctx); err != nil {
		return nil, err
	}
	return r.ledger.store.Scan(r.ctx, span)
}

func (r reader) Chunk(seq uint64) ([]byte, error) {
	chunk, err := r.log.Chunk(r.ctx, seq)
	if err != nil {
		return nil, err
	}
	return format1.Chunk(chunk)
}
