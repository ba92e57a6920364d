package owner

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/internal/store/memstore"
	"github.com/braidflow/braid/scheduler"
)

// A simStore remembers its commits, so that it can lose the last ones.
type simStore struct {
	memstore.Partition
	commits []simCommit
	// unfenced is a planted fault: any commit is taken.
	unfenced bool
}

type simCommit struct {
	head    store.Head
	changes scheduler.Changes
}

func (s *simStore) head() store.Head { return must(s.Head(background)) }

// contents has every record and index key, in order.
func (s *simStore) contents() scheduler.Changes {
	_, contents := s.Snapshot()
	return contents
}

func (s *simStore) Commit(ctx context.Context, from, to store.Head, changes scheduler.Changes) error {
	if s.unfenced {
		from = s.head()
	}
	if err := s.Partition.Commit(ctx, from, to, changes); err != nil {
		return err
	}
	kept := scheduler.Changes{Delete: changes.Delete, Add: changes.Add, Remove: changes.Remove}
	for _, pair := range changes.Put {
		kept.Put = append(kept.Put, scheduler.Pair{Key: pair.Key, Value: bytes.Clone(pair.Value)})
	}
	s.commits = append(s.commits, simCommit{to, kept})
	return nil
}

func (s *simStore) rollBack(keep int) {
	s.commits = s.commits[:keep]
	check(s.Erase(background))
	for _, c := range s.commits {
		check(s.Partition.Commit(background, s.head(), c.head, c.changes))
	}
}

// tamper changes the store behind its owner's back.
func (s *simStore) tamper(changes scheduler.Changes) {
	check(s.Commit(background, s.head(), s.head(), changes))
}

type simArchive = memstore.Archive

// A simLog keeps entries as bytes, so that no two readers share one.
type simLog struct {
	simArchive
	world   *world
	entries []simEntry
}

type simEntry struct {
	ledger.Delivery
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
	l.entries = append(l.entries, simEntry{ledger.Delivery{Logged: scheduler.Logged{Seq: seq, Time: l.world.pass()}, Mark: strconv.Itoa(int(seq))}, data})
	return seq
}

func (l *simLog) read(after uint64, limit int) (batch []ledger.Delivery) {
	for _, stored := range l.entries[after:min(int(after)+limit, len(l.entries))] {
		stored.Entry = &protocol.Entry{}
		check(protocol.Unmarshal(stored.data, stored.Entry))
		batch = append(batch, stored.Delivery)
	}
	return batch
}
