package pebblestore

import (
	"bytes"
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

const dumpBytes = 256 << 10

// Dump relies on an iterator seeing the store as it was when the iterator was made.
func (s *pebbleStore) Dump(_ context.Context, n int, emit func(scheduler.Changes) error) (head store.Head, err error) {
	cursor, err := s.db.NewIter(&pebble.IterOptions{LowerBound: []byte{byte(n)}, UpperBound: []byte{byte(n + 1)}})
	if err != nil {
		return head, err
	}
	var page scheduler.Changes
	for more, size := cursor.First(), 0; more && err == nil; {
		key, value := string(cursor.Key()[2:]), bytes.Clone(cursor.Value())
		switch cursor.Key()[1] {
		case headSpace:
			head, err = store.ParseHead(string(value))
		case recordSpace:
			page.Put = append(page.Put, scheduler.Pair{Key: key, Value: value})
		case indexSpace:
			page.Add = append(page.Add, key)
		}
		size += len(key) + len(value)
		more = cursor.Next()
		if err == nil && (size > dumpBytes || !more) {
			err = emit(page)
			page = scheduler.Changes{}
			size = 0
		}
	}
	return head, errors.Join(err, cursor.Close())
}

func (s *pebbleStore) Records(ctx context.Context, n int, emit func(scheduler.Changes) error) error {
	_, err := s.Dump(ctx, n, emit)
	return err
}
