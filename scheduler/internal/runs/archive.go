package runs

import (
	"fmt"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/outbox"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A completed or cancelled run moves to the archive in two steps: the owner stores what Pack
// returns, and then logs an Archived entry, which leaves only the run's header in the store.

const (
	shelfPrefix = "a/"
	// chunkSize is what a read of one archived run may have to fetch besides that run.
	chunkSize = 256 << 10
	// shelvesPerEntry bounds the work of one Expire entry.
	shelvesPerEntry = 8
)

// An Archive holds finished runs.
type Archive interface {
	// Chunk returns what Pack made, in today's format, or nil if it is gone.
	Chunk(seq uint64) ([]byte, error)
}

// openChunk is the chunk that was read last.
type openChunk struct {
	seq  uint64
	runs []record.Packed
}

// asFinished returns a run if it is in the store, and has not been reopened since it ended at a time.
func (t *Table) asFinished(id string, ended int64) *run.Run {
	if r := t.Header(id); r != nil && r.Body != nil && r.Ended == ended && r.IsOver() {
		return r
	}
	return nil
}

// Pack puts the first few runs into a chunk, and returns the rest.
func (t *Table) Pack(chunk *record.Chunk, finished []outbox.Finished) (packed []protocol.ArchivedRun, rest []outbox.Finished) {
	rest = finished
	for size := 0; len(rest) > 0 && size < chunkSize; rest = rest[1:] {
		if r := t.asFinished(rest[0].ID, rest[0].Ended); r != nil {
			records, bytes := r.Pack()
			chunk.Runs = append(chunk.Runs, records)
			packed = append(packed, protocol.ArchivedRun{ID: r.ID, Ended: r.Ended})
			size += bytes
		}
	}
	return packed, rest
}

// Archived takes out of the store what a chunk now holds.
func (t *Table) Archived(entry *protocol.Archived) {
	ids := make([]string, len(entry.Runs))
	for i, each := range entry.Runs {
		ids[i] = each.ID
	}
	t.state.Prefetch(ids...)
	shelved := &shelf{Seq: entry.Seq}
	for _, each := range entry.Runs {
		if r := t.asFinished(each.ID, each.Ended); r != nil {
			r.Archived(entry.Seq)
			shelved.Runs = append(shelved.Runs, r.ID)
		}
	}
	if shelved.Runs != nil {
		name := shelfPrefix + key.Ordered(t.turn.Now) + key.Ordered(entry.Seq)
		t.state.Add(name)
		t.state.Shelve(name, shelved)
	}
}

func (t *Table) unpack(id string, seq uint64) *run.Run {
	if t.chunk.seq != seq {
		raw := state.Must(t.archive.Chunk(seq))
		if raw == nil {
			return nil
		}
		t.chunk = openChunk{seq, state.Decode[record.Chunk](fmt.Sprint("chunk ", seq), raw).Runs}
	}
	at := slices.IndexFunc(t.chunk.runs, func(packed record.Packed) bool { return packed.ID == id })
	if at < 0 {
		return nil
	}
	r := run.Unpack(t.chunk.runs[at])
	t.bind(r, id)
	return r
}

// Expire drops some of the chunks that were archived before a time, and returns how many.
func (t *Table) Expire(before int64) int {
	names := t.state.Scan(state.Range{From: shelfPrefix, To: shelfPrefix + key.Ordered(before), Limit: shelvesPerEntry})
	for _, name := range names {
		shelved := state.Get[shelf](t.state, name)
		t.state.Prefetch(shelved.Runs...)
		for _, id := range shelved.Runs {
			if r := t.Header(id); r != nil && r.Archive == shelved.Seq {
				t.drop(r)
			}
		}
		t.state.Remove(name)
		t.state.Delete(name)
	}
	return len(names)
}

func (t *Table) drop(r *run.Run) {
	t.unlist(r, r.Status)
	for _, name := range r.Aliases {
		t.state.Delete(name)
	}
	t.state.Delete(r.ID)
}

// OldestChunk returns the sequence of the first chunk that still holds a run, and when it was archived, or zeros.
func (t *Table) OldestChunk() (seq uint64, archived int64) {
	for _, name := range t.state.Scan(state.Prefix(shelfPrefix, 1)) {
		name = name[len(shelfPrefix):]
		return uint64(key.ParseOrdered(name[key.OrderedLength:])), key.ParseOrdered(name)
	}
	return 0, 0
}
