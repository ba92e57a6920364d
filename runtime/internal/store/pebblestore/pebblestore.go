// Package pebblestore is the embedded store. It does not fsync: what a crash takes from it, the log gives back.
package pebblestore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/disk"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

// A key is the partition's number, one of these, and the scheduler's key.
const (
	headSpace   = 'h'
	recordSpace = 'r'
	indexSpace  = 'i'
)

const diskPoll = 250 * time.Millisecond

type pebbleStore struct {
	db         *pebble.DB
	partitions [protocol.Partitions]partition
}

// logger passes on Pebble's errors, and leaves out its chatter.
type logger struct{ *zap.SugaredLogger }

func (l logger) Infof(format string, args ...any) { l.Debugf(format, args...) }

// Open opens or creates the store in a folder.
func Open(dir string, log *zap.Logger) (store.Store, error) {
	var opened atomic.Bool
	options := &pebble.Options{
		Logger: logger{log.Sugar()}, MemTableSize: 16 << 20, CacheSize: 64 << 20, MemTableStopWritesThreshold: 4,
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	// Pebble ends the process if it cannot write, so a write to a full disk waits for room.
	options.FS = vfs.OnDiskFull(vfs.Default, func() {
		for opened.Load() && disk.Room(dir) != nil {
			time.Sleep(diskPoll)
		}
	})
	db, err := pebble.Open(dir, options)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store in %s: %w", dir, err)
	}
	opened.Store(true)
	s := &pebbleStore{db: db}
	for n := range s.partitions {
		s.partitions[n].db = db
		s.partitions[n].number = byte(n)
	}
	return s, nil
}

func (s *pebbleStore) Partition(n int) store.Partition { return &s.partitions[n] }

// Room leaves the disk to the engine, which watches it for the log's sake too.
func (s *pebbleStore) Room(context.Context) error { return nil }

func (s *pebbleStore) Saved(context.Context) (time.Time, error) {
	return time.Now(), s.db.LogData(nil, pebble.Sync)
}

func (s *pebbleStore) Close() error { return s.db.Close() }

type partition struct {
	db     *pebble.DB
	number byte
	// mutex makes the check of the head and the write one step, and keeps the gaps true.
	mutex sync.Mutex
	gaps  gaps
}

func (p *partition) key(buffer []byte, space byte, key string) []byte {
	return append(append(buffer[:0], p.number, space), key...)
}

func (p *partition) get(space byte, key string) ([]byte, error) {
	value, closer, err := p.db.Get(p.key(nil, space, key))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	value = bytes.Clone(value)
	return value, closer.Close()
}

func (p *partition) Head(context.Context) (store.Head, error) {
	text, err := p.get(headSpace, "")
	if err != nil {
		return store.Head{}, err
	}
	return store.ParseHead(string(text))
}

func (p *partition) Get(_ context.Context, keys []string) (values [][]byte, err error) {
	values = make([][]byte, len(keys))
	for i, key := range keys {
		values[i], err = p.get(recordSpace, key)
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (p *partition) Scan(_ context.Context, r scheduler.Range) (keys []string, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	gapStart, from := p.gaps.around(r.From)
	if from >= r.To || r.Limit <= 0 {
		return nil, nil
	}
	bounds := &pebble.IterOptions{LowerBound: p.key(nil, indexSpace, from), UpperBound: p.key(nil, indexSpace, r.To)}
	cursor, err := p.db.NewIter(bounds)
	if err != nil {
		return nil, err
	}
	first, onward := cursor.First, cursor.Next
	if r.Reverse {
		first, onward = cursor.Last, cursor.Prev
	}
	found := first()
	passed := cursor.Stats().ForwardStepCount[pebble.InternalIterCall]
	for ; found; found = len(keys) < r.Limit && onward() {
		keys = append(keys, string(cursor.Key()[2:]))
	}
	err = cursor.Close()
	if err == nil && !r.Reverse && passed >= worthAGap {
		p.gaps.add(gapStart, append(keys, r.To)[0])
	}
	return keys, err
}

func (p *partition) Commit(ctx context.Context, from, to store.Head, changes scheduler.Changes) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if head, err := p.Head(ctx); err != nil {
		return err
	} else if head != from {
		return store.ErrFenced
	}
	// Writes to a batch that has no index cannot fail.
	batch := p.db.NewBatch()
	key := make([]byte, 0, 256)
	for _, pair := range changes.Put {
		_ = batch.Set(p.key(key, recordSpace, pair.Key), pair.Value, nil)
	}
	for _, deleted := range changes.Delete {
		_ = batch.Delete(p.key(key, recordSpace, deleted), nil)
	}
	for _, added := range changes.Add {
		_ = batch.Set(p.key(key, indexSpace, added), nil, nil)
		p.gaps.fill(added)
	}
	for _, removed := range changes.Remove {
		_ = batch.Delete(p.key(key, indexSpace, removed), nil)
	}
	_ = batch.Set(p.key(key, headSpace, ""), []byte(to.String()), nil)
	return errors.Join(batch.Commit(pebble.NoSync), batch.Close())
}

func (p *partition) Erase(context.Context) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.db.DeleteRange([]byte{p.number}, []byte{p.number + 1}, pebble.Sync)
}
