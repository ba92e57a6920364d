package owner

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/btree"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

// A simStore remembers its commits, so that it can lose the last ones.
type simStore struct {
	head    store.Head
	records map[string][]byte
	index   btree.Set[string]
	commits []simCommit
	// unfenced is a planted fault: any commit is taken.
	unfenced bool
}

type simCommit struct {
	head    store.Head
	changes scheduler.Changes
}

func newSimStore() *simStore { return &simStore{records: map[string][]byte{}} }

func (s *simStore) Head(context.Context) (store.Head, error) { return s.head, nil }

func (s *simStore) Get(_ context.Context, keys []string) (values [][]byte, err error) {
	for _, key := range keys {
		values = append(values, s.records[key])
	}
	return values, nil
}

func (s *simStore) Scan(_ context.Context, r scheduler.Range) (keys []string, err error) {
	s.index.Ascend(r.From, func(key string) bool {
		if key < r.To {
			keys = append(keys, key)
		}
		return key < r.To
	})
	if r.Reverse {
		slices.Reverse(keys)
	}
	return keys[:min(len(keys), r.Limit)], nil
}

func (s *simStore) Commit(_ context.Context, from, to store.Head, changes scheduler.Changes) error {
	if s.head != from && !s.unfenced {
		return store.ErrFenced
	}
	kept := scheduler.Changes{Delete: changes.Delete, Add: changes.Add, Remove: changes.Remove}
	for _, pair := range changes.Put {
		kept.Put = append(kept.Put, scheduler.Pair{Key: pair.Key, Value: bytes.Clone(pair.Value)})
	}
	s.write(simCommit{to, kept})
	return nil
}

func (s *simStore) write(c simCommit) {
	s.head, s.commits = c.head, append(s.commits, c)
	for _, pair := range c.changes.Put {
		s.records[pair.Key] = pair.Value
	}
	for _, key := range c.changes.Delete {
		delete(s.records, key)
	}
	for _, key := range c.changes.Add {
		s.index.Insert(key)
	}
	for _, key := range c.changes.Remove {
		s.index.Delete(key)
	}
}

func (s *simStore) Erase(context.Context) error {
	s.rollBack(0)
	return nil
}

func (s *simStore) rollBack(keep int) {
	commits := s.commits[:keep]
	*s = simStore{records: map[string][]byte{}, unfenced: s.unfenced}
	for _, c := range commits {
		s.write(c)
	}
}

// A simLog keeps entries as bytes, so that no two readers share one.
type simLog struct {
	world   *world
	entries []simEntry
}

type simEntry struct {
	broker.Delivery
	data []byte
}

func (l *simLog) Continues(_ context.Context, head store.Head) error {
	if head.Position > 0 && l.entries[head.Position-1].Mark != head.Mark {
		return fmt.Errorf("%w at %d", broker.ErrWrongLog, head.Position)
	}
	return nil
}

func (l *simLog) Append(_ context.Context, entry *protocol.Entry) (uint64, error) {
	// The seed of task tokens is the one thing that an owner draws at random.
	if entry.Own != nil {
		entry.Own.Seed = []byte(strconv.Itoa(l.world.random.Int()))
	}
	return l.store(must(protocol.Marshal(entry))), nil
}

func (l *simLog) store(data []byte) uint64 {
	seq := uint64(len(l.entries) + 1)
	expect(seq < 20_000, "the log grows without end, with entries like %s", data)
	l.entries = append(l.entries, simEntry{broker.Delivery{Logged: scheduler.Logged{Seq: seq, Time: l.world.pass()}, Mark: strconv.Itoa(int(seq))}, data})
	return seq
}

func (l *simLog) read(after uint64, limit int) (batch []broker.Delivery) {
	for _, stored := range l.entries[after:min(int(after)+limit, len(l.entries))] {
		stored.Entry = &protocol.Entry{}
		check(protocol.Unmarshal(stored.data, stored.Entry))
		batch = append(batch, stored.Delivery)
	}
	return batch
}

func (l *simLog) Chunk(_ context.Context, seq uint64) ([]byte, error) {
	return l.world.archive[seq-1], nil
}
