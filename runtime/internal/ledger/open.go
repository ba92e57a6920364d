package ledger

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
	"github.com/braidflow/braid/scheduler/format1"
)

// Open goes on from what a store holds, and logs nothing. It applies Own entries like any other, so it is
// for a store that nothing else writes to. The ledger makes all its reads under ctx.
func Open(ctx context.Context, partition int, archive Archive, state store.Partition) (*Ledger, error) {
	head, err := state.Head(ctx)
	if err != nil {
		return nil, err
	}
	l := &Ledger{store: state, head: head}
	return l, l.load(ctx, partition, archive)
}

// TakeOver begins a term: it logs an Own entry, and fences the store with its sequence.
// The ledger makes all its reads under ctx.
func TakeOver(ctx context.Context, partition int, log Journal, state store.Partition, own protocol.Own) (*Ledger, error) {
	// A log that is not the store's must not get as far as fencing it.
	checked, err := state.Head(ctx)
	if err != nil {
		return nil, err
	}
	if err := log.Continues(ctx, checked); err != nil {
		return nil, err
	}
	own.Rules = scheduler.Version
	own.Seed = []byte(rand.Text())
	epoch, err := log.Append(ctx, &protocol.Entry{Own: &own})
	if err != nil {
		return nil, err
	}
	l := &Ledger{store: state, owned: true}
	found, err := l.fence(ctx, epoch)
	if err == nil && found != checked {
		err = log.Continues(ctx, found)
	}
	if err != nil {
		return nil, err
	}
	return l, l.load(ctx, partition, log)
}

// fence gives the store an epoch, and returns the head that it had.
func (l *Ledger) fence(ctx context.Context, epoch uint64) (store.Head, error) {
	for {
		found, err := l.store.Head(ctx)
		if err != nil {
			return found, err
		}
		// A later epoch that has not got this far is overruled; its owner is fenced, and logs another.
		if found.Position >= epoch {
			return found, ErrDeposed
		}
		l.head = store.Head{Epoch: epoch, Position: found.Position, Mark: found.Mark}
		err = l.store.Commit(ctx, found, l.head, scheduler.Changes{})
		// The last owner may commit until it reads the Own entry.
		if !errors.Is(err, store.ErrFenced) {
			return found, err
		}
	}
}

func (l *Ledger) load(ctx context.Context, partition int, archive Archive) (err error) {
	stored := reader{ctx, l, archive}
	if err := l.convert(stored); err != nil {
		return err
	}
	l.Core, err = scheduler.Open(partition, stored)
	return err
}

// convert brings a store that an earlier release wrote to today's format.
func (l *Ledger) convert(stored reader) error {
	for {
		step, err := format1.Next(stored)
		if step == nil {
			return err
		}
		if err := l.store.Commit(stored.ctx, l.head, l.head, step.Changes); err != nil {
			return err
		}
		l.Converted = true
		l.SetAside = append(l.SetAside, step.SetAside...)
	}
}
