// Package offload keeps large records out of a store that holds everything in memory. Each goes into an object
// before the commit, and the store gets a pointer to it. Reads and dumps give the records back whole.
package offload

import (
	"context"
	"slices"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

const (
	// Threshold is the size of the largest record that stays in the store.
	Threshold = 32 << 10
	// transfers is how many objects one call reads or writes at once.
	transfers = 16
	// dumpBytes is where a page of a dump ends.
	dumpBytes = 4 << 20
)

// A Store is another store, with its large records in objects.
type Store struct {
	store.Store
	objects blob.Store
	logger  *zap.Logger
}

// New wraps a store. Its objects are named "records/…", and only Sweep deletes them.
func New(inner store.Store, objects blob.Store, logger *zap.Logger) *Store {
	return &Store{Store: inner, objects: objects, logger: logger}
}

// Partition implements store.Store.
func (s *Store) Partition(n int) store.Partition {
	return &partition{Partition: s.Store.Partition(n), number: n, store: s}
}

// Dump implements store.Store.
func (s *Store) Dump(ctx context.Context, n int, emit func(scheduler.Changes) error) (store.Head, error) {
	return s.Store.Dump(ctx, n, s.resolving(ctx, emit))
}

// Records implements store.Store.
func (s *Store) Records(ctx context.Context, n int, emit func(scheduler.Changes) error) error {
	return s.Store.Records(ctx, n, s.resolving(ctx, emit))
}

// resolving passes pages on with their records whole.
func (s *Store) resolving(ctx context.Context, emit func(scheduler.Changes) error) func(scheduler.Changes) error {
	return func(stored scheduler.Changes) error {
		page := scheduler.Changes{Add: stored.Add}
		size := 0
		for _, pair := range stored.Put {
			record, err := s.resolve(ctx, pair.Value)
			if err != nil {
				return err
			}
			page.Put = append(page.Put, scheduler.Pair{Key: pair.Key, Value: record})
			size += len(record)
			if size > dumpBytes {
				if err := emit(page); err != nil {
					return err
				}
				page, size = scheduler.Changes{}, 0
			}
		}
		return emit(page)
	}
}

// resolve returns the record that a stored one stands for. A lost object damages one record, and is no outage.
func (s *Store) resolve(ctx context.Context, stored []byte) ([]byte, error) {
	name, ok := pointee(stored)
	if !ok {
		return stored, nil
	}
	record, err := s.objects.Get(ctx, name)
	if blob.Lost(err) {
		s.logger.Error("a large record is lost", zap.Error(err))
		return scheduler.LostRecord(err), nil
	}
	return record, err
}

type partition struct {
	store.Partition
	number int
	store  *Store
}

func (p *partition) Get(ctx context.Context, keys []string) ([][]byte, error) {
	records, err := p.Partition.Get(ctx, keys)
	if err != nil || !slices.ContainsFunc(records, isPointer) {
		return records, err
	}
	group, ctx := newGroup(ctx)
	for i, stored := range records {
		if isPointer(stored) {
			group.Go(func() (err error) {
				records[i], err = p.store.resolve(ctx, stored)
				return err
			})
		}
	}
	return records, group.Wait()
}

func (p *partition) Commit(ctx context.Context, from, to store.Head, changes scheduler.Changes) (err error) {
	if slices.ContainsFunc(changes.Put, needsObject) {
		if changes.Put, err = p.offload(ctx, to, changes.Put); err != nil {
			return err
		}
	}
	return p.Partition.Commit(ctx, from, to, changes)
}

// needsObject also holds for a record that would be taken for a pointer.
func needsObject(pair scheduler.Pair) bool {
	return len(pair.Value) > Threshold || isPointer(pair.Value)
}

// offload stores the large records, and returns the pairs with pointers in their place.
func (p *partition) offload(ctx context.Context, head store.Head, pairs []scheduler.Pair) ([]scheduler.Pair, error) {
	stored := slices.Clone(pairs)
	group, ctx := newGroup(ctx)
	for i, pair := range pairs {
		if needsObject(pair) {
			name := origin{epoch: head.Epoch, position: head.Position, key: pair.Key}.newName(p.number)
			stored[i].Value = pointerTo(name)
			group.Go(func() error { return p.store.objects.Put(ctx, name, pair.Value) })
		}
	}
	return stored, group.Wait()
}

func newGroup(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	return group, ctx
}
