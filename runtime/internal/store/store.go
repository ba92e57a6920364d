// Package store is the narrow interface to where a partition's state lives. No store holds scheduling logic.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/braidflow/braid/scheduler"
)

// ErrFenced means that the head is not the one that the caller last saw: another owner has
// taken over, or the store has lost commits.
var ErrFenced = errors.New("the store's position or owner has changed")

// ErrFull means that the store has no room for new work.
var ErrFull = errors.New("the store is full")

// A Head says whose a partition is, and how much of its log the store holds.
type Head struct {
	// Epoch is the sequence of the owner's Own entry.
	Epoch uint64
	// Position is the sequence of the last entry applied, and Mark its fingerprint.
	Position uint64
	Mark     string
}

// A Store holds all the partitions of one namespace.
type Store interface {
	Partition(n int) Partition
	// Room returns ErrFull somewhat before commits would be refused, and any other error if the store cannot be reached.
	Room(ctx context.Context) error
	// Saved returns a time before which every commit would outlive a restart of the store. It is zero if none would.
	Saved(ctx context.Context) (time.Time, error)
	// Dump hands over, page by page, all that a partition holds at one moment, and returns its head at that moment.
	Dump(ctx context.Context, n int, emit func(scheduler.Changes) error) (Head, error)
	// Records is a cheaper Dump, of no one moment. It may miss a record that comes or goes meanwhile, and the index.
	Records(ctx context.Context, n int, emit func(scheduler.Changes) error) error
	Close() error
}

// A Partition is a set of records and an ordered index, which change together.
type Partition interface {
	Head(ctx context.Context) (Head, error)
	// Get returns each key's record, or nil where there is none.
	Get(ctx context.Context, keys []string) ([][]byte, error)
	Scan(ctx context.Context, r scheduler.Range) ([]string, error)
	// Commit writes the changes and the new head, all or nothing, if the head is still from.
	Commit(ctx context.Context, from, to Head, changes scheduler.Changes) error
	// Erase removes the head, the records and the index.
	Erase(ctx context.Context) error
}

// A Sweeper is a Store that keeps some of its data elsewhere, and must be told when that may go.
type Sweeper interface {
	// Sweep deletes what neither a partition nor any earlier state of it that the log can continue needs.
	Sweep(ctx context.Context, n int, window Window) error
}

// A Window returns when the first entry that a log still holds was stored, and the time now, by the log's clock.
type Window func(ctx context.Context) (begins, now time.Time, err error)
