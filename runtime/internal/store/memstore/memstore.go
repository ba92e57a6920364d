// Package memstore is a store in memory, for running the core without servers.
package memstore

import (
	"context"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

type memStore struct {
	partitions [protocol.Partitions]Partition
}

// New returns an empty store.
func New() store.Store { return &memStore{} }

func (s *memStore) Partition(n int) store.Partition { return &s.partitions[n] }

func (s *memStore) Room(context.Context) error { return nil }

// Saved is always zero, since no commit outlives a restart.
func (s *memStore) Saved(context.Context) (time.Time, error) { return time.Time{}, nil }

func (s *memStore) Dump(_ context.Context, n int, emit func(scheduler.Changes) error) (store.Head, error) {
	head, contents := s.partitions[n].Snapshot()
	return head, emit(contents)
}

func (s *memStore) Records(ctx context.Context, n int, emit func(scheduler.Changes) error) error {
	_, err := s.Dump(ctx, n, emit)
	return err
}

func (s *memStore) Close() error { return nil }
