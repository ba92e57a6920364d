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

// Pack fills a chunk from the first few runs, and returns what is left.
func (t *Table) Pack(chunk *record.Chunk, finished []outbox.Finished) (packed []protocol.ArchivedRun, rest []outbox.Finished) {
	rest = finished
	for size := 0; len(rest) > 0 && size < run.PieceSize; {
		r := t.asFinished(rest[0].ID, rest[0].Ended)
		if r == nil {
			rest = rest[1:]
			continue
		}
		records, piece := r.Pack(rest[0].Packed)
		chunk.Runs = append(chunk.Runs, records)
		packed = append(packed, protocol.ArchivedRun{ID: r.ID, Ended: r.Ended, Piece: piece})
		size += piece.Size
		if piece.More {
			rest[0].Packed = piece.To
		} else {
			rest = rest[1:]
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
		if r := t.asFinished(each.ID, each.Ended); r != nil && r.Archived(entry.Seq, each.Piece) {
			shelved.Runs = append(shelved.Runs, r.ID)
		}
	}
	if shelved.Runs != nil {
		name := shelfPrefix + key.Ordered(t.turn.Now) + key.Ordered(entry.Seq)
		t.state.Add(name)
		t.state.Shelve(name, shelved)
	}
}

func (t *Table) unpack(header *run.Run) *run.Run {
	r := run.Unpack(header, func(chunk uint64) *record.Packed { return t.packed(header.ID, chunk) })
	if r != nil {
		t.bind(r, header.ID)
	}
	return r
}

// packed returns what a chunk holds of a run, or nil.
func (t *Table) packed(id string, seq uint64) *record.Packed {
	if t.chunk.seq != seq {
		raw := state.Must(t.archive.Chunk(seq))
		if raw == nil {
			return nil
		}
		chunk, damage := state.TryDecode[record.Chunk](fmt.Sprint("chunk ", seq), raw)
		if damage != nil {
			t.noteDamage(id, damage)
			panic(damage)
		}
		t.chunk = openChunk{seq, chunk.Runs}
	}
	at := slices.IndexFunc(t.chunk.runs, func(packed record.Packed) bool { return packed.ID == id })
	if at < 0 {
		return nil
	}
	return &t.chunk.runs[at]
}

// Expire drops some of the chunks that were archived before a time, and returns how many.
func (t *Table) Expire(before int64) int {
	names := t.state.Scan(state.Range{From: shelfPrefix, To: shelfPrefix + key.Ordered(before), Limit: shelvesPerEntry})
	for _, name := range names {
		shelved, damage := state.TryKnown[shelf](t.state, name)
		if damage != nil {
			// Its runs stay in the lists.
			shelved = &shelf{}
		}
		t.state.Prefetch(shelved.Runs...)
		for _, id := range shelved.Runs {
			if r := t.Header(id); r != nil && r.Archive == shelved.Seq && !r.Aside {
				t.drop(r)
			}
		}
		t.state.Remove(name)
		t.state.Delete(name)
	}
	return len(names) + t.expireDismissed(before)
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
