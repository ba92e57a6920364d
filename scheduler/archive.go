package scheduler

import (
	"fmt"
	"slices"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A completed or cancelled run moves to the archive in two steps: the owner stores what Pack
// returns, and then logs an Archived entry, which leaves only the run's header in the store.

const (
	// chunkSize is what a read of one archived run may have to fetch besides that run.
	chunkSize = 256 << 10
	// shelvesPerEntry bounds the work of one Expire entry.
	shelvesPerEntry = 8
)

// openChunk is the chunk that was read last.
type openChunk struct {
	seq uint64
	*record.Chunk
}

func (r *run) partKeys() (keys []string) {
	for _, part := range [...]struct {
		kind  string
		count int
	}{{pagePart, r.lastPage()}, {blobPart, r.Body.Blobs}, {notePart, r.Body.Notes}} {
		for n := 1; n <= part.count; n++ {
			keys = append(keys, partKey(part.kind, r.id, n))
		}
	}
	return keys
}

// asFinished returns a run if it is in the store, and has not been reopened since it ended at a time.
func (c *Core) asFinished(id string, ended int64) *run {
	if r := c.header(id); r != nil && r.Body != nil && r.Ended == ended && r.isOver() {
		return r
	}
	return nil
}

// Pack makes a chunk of the first few runs, and returns the rest. The chunk is nil if it holds none.
func (c *Core) Pack(finished []Finished) (chunk []byte, packed []wire.ArchivedRun, rest []Finished, err error) {
	defer failure(&err)
	contents := record.Chunk{Format: Version}
	size := 0
	for rest = finished; len(rest) > 0 && size < chunkSize; rest = rest[1:] {
		r := c.asFinished(rest[0].ID, rest[0].Ended)
		if r == nil {
			continue
		}
		run := record.Packed{ID: r.id, Header: state.Must(r.MarshalMsg(nil))}
		keys := r.partKeys()
		for i, raw := range c.state.Encoded(keys) {
			run.Parts = append(run.Parts, record.Part{Key: keys[i], Data: raw})
			size += len(raw)
		}
		contents.Runs, size = append(contents.Runs, run), size+len(run.Header)
		packed = append(packed, wire.ArchivedRun{ID: r.id, Ended: r.Ended})
	}
	if c.flush(); packed != nil {
		chunk, err = contents.MarshalMsg(nil)
	}
	return chunk, packed, rest, err
}

func (c *Core) archived(entry *wire.Archived) {
	keys := make([]string, len(entry.Runs))
	for i, run := range entry.Runs {
		keys[i] = run.ID
	}
	c.state.Prefetch(keys...)
	shelf := &record.Shelf{Seq: entry.Seq}
	for _, run := range entry.Runs {
		if r := c.asFinished(run.ID, run.Ended); r != nil && !r.awake {
			for _, key := range r.partKeys() {
				c.state.Delete(key)
			}
			r.Body, r.Archive, r.pages, r.history = nil, entry.Seq, nil, nil
			c.state.Shelve(r.id, r)
			shelf.Runs = append(shelf.Runs, r.id)
		}
	}
	if shelf.Runs != nil {
		key := shelfIndex + ordered(c.now) + ordered(entry.Seq)
		c.state.Add(key)
		c.state.Shelve(key, shelf)
	}
}

// readable returns a run, from the archive if need be. An archived one must be thawed before it is changed.
func (c *Core) readable(id string) (*run, *wire.Error) {
	header := c.header(id)
	if header == nil {
		return nil, wire.Errorf(wire.NotFound, "there is no run %.80q", id)
	}
	if header.Body != nil {
		return header.withFlow(), nil
	}
	if c.chunk.seq != header.Archive {
		raw := state.Must(c.reader.Chunk(header.Archive))
		if raw == nil {
			return nil, wire.Errorf(wire.NotFound, "the archive no longer holds the run %q", id)
		}
		c.chunk = openChunk{header.Archive, state.Decode[record.Chunk](fmt.Sprint("chunk ", header.Archive), raw)}
	}
	at := slices.IndexFunc(c.chunk.Runs, func(packed record.Packed) bool { return packed.ID == id })
	if at < 0 {
		return nil, wire.Errorf(wire.NotFound, "the archive no longer holds the run %q", id)
	}
	packed := c.chunk.Runs[at]
	r := state.Decode[run](id, packed.Header)
	r.frozen = make(map[string][]byte, len(packed.Parts))
	for _, part := range packed.Parts {
		r.frozen[part.Key] = part.Data
	}
	c.adopt(r, id)
	return r.withFlow(), nil
}

// thaw brings an archived run back into the store.
func (r *run) thaw() {
	if r.frozen == nil {
		return
	}
	for _, key := range r.partKeys() {
		r.c.state.Restore(key, r.frozen[key])
	}
	r.frozen, r.pages = nil, nil
	r.touch()
}

// expire drops some of what was archived or refused before a time, and returns how much. It is repeated until that is 0.
func (c *Core) expire(before int64) (dropped int) {
	for _, key := range c.state.Scan(Range{From: shelfIndex, To: shelfIndex + ordered(before), Limit: shelvesPerEntry}) {
		shelf := state.Get[record.Shelf](c.state, key)
		c.state.Prefetch(shelf.Runs...)
		for _, id := range shelf.Runs {
			if r := c.header(id); r != nil && r.Archive == shelf.Seq {
				r.unlist()
				for _, mark := range append(r.Marks, r.id) {
					c.state.Delete(mark)
				}
			}
		}
		c.state.Remove(key)
		c.state.Delete(key)
		dropped++
	}
	for _, key := range c.state.Scan(Range{From: refusalIndex, To: refusalIndex + ordered(before), Limit: stepsPerRead}) {
		c.state.Remove(key)
		c.state.Delete(key)
		dropped++
	}
	return dropped
}

// OldestChunk returns the sequence of the first chunk that still holds a run, and when it was archived.
// With none, it returns zeros.
func (c *Core) OldestChunk() (seq uint64, archived int64, err error) {
	defer failure(&err)
	for _, key := range c.state.Scan(state.Prefix(shelfIndex, 1)) {
		key = key[len(shelfIndex):]
		return uint64(parseOrdered(key[orderedLength:])), parseOrdered(key), nil
	}
	return 0, 0, nil
}
