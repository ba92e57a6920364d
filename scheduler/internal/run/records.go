package run

import (
	"iter"
	"strconv"

	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// Steps are stored in pages, so that a change costs a page and not a run.
const pageSize = 16

// A run's header is stored under its id. Its other records are numbered from 1 under these.
const (
	pagePrefix = "p"
	blobPrefix = "b"
	notePrefix = "n"
)

func recordKey(prefix, run string, n int) string { return prefix + run + "/" + strconv.Itoa(n) }

func (r *Run) key(prefix string, n int) string { return recordKey(prefix, r.ID, n) }

// KeysOf appends the keys of the records that reading a step takes.
func KeysOf(keys []string, run string, step int) []string {
	keys = append(keys, run)
	if step >= pageSize {
		keys = append(keys, recordKey(pagePrefix, run, step/pageSize))
	}
	return keys
}

// read panics with any damage, once that is noted. Whoever works on a run contains the panic.
func read[T any, P state.Pointer[T]](r *Run, prefix string, n int) (found P) {
	var damage *state.Damage
	if key := r.key(prefix, n); r.archived != nil {
		found, damage = state.TryDecode[T, P](key, r.archived.read(r.placeOf(prefix, n), key))
	} else {
		found, damage = state.TryKnown[T, P](r.env.state, key)
	}
	if damage != nil {
		r.env.damaged(r.ID, damage)
		panic(damage)
	}
	return found
}

type page struct {
	*record.Page
	dirty bool
}

func (r *Run) page(n int, write bool) *record.Page {
	if n == 0 {
		return &r.Body.Head
	}
	p := r.pages[n]
	if p == nil {
		if r.pages == nil {
			r.pages = map[int]*page{}
		}
		p = &page{Page: read[record.Page](r, pagePrefix, n)}
		r.pages[n] = p
	}
	if write && !p.dirty {
		p.dirty = true
		r.env.state.Put(r.key(pagePrefix, n), p.Page)
	}
	return p.Page
}

// Peek returns a step for reading.
func (r *Run) Peek(index int) *Step {
	steps, at := r.page(index/pageSize, false).Steps, index%pageSize
	if at >= len(steps) || steps[at] == nil {
		return &Step{Index: index}
	}
	steps[at].Index = index
	return steps[at]
}

// Edit returns a step for changing.
func (r *Run) Edit(index int) *Step {
	r.Touch()
	p, at := r.page(index/pageSize, true), index%pageSize
	if at >= len(p.Steps) {
		if p.Steps == nil {
			p.Steps = make([]*Step, 0, pageSize)
		}
		p.Steps = append(p.Steps, make([]*Step, at+1-len(p.Steps))...)
	}
	if p.Steps[at] == nil {
		p.Steps[at] = &Step{}
	}
	p.Steps[at].Index = index
	return p.Steps[at]
}

func (r *Run) lastPage() int { return max(r.Body.Steps-1, 0) / pageSize }

// allocate adds a block of steps and returns the index of the first.
func (r *Run) allocate(count int) int {
	base, had := r.Body.Steps, r.lastPage()
	r.Body.Steps += count
	r.Turn().Spend(count)
	for n := had + 1; n <= r.lastPage(); n++ {
		r.env.state.Create(r.key(pagePrefix, n), &record.Page{})
	}
	return base
}

// Steps yields, for reading, every step from an index on that has a node.
func (r *Run) Steps(from int) iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		r.Prefetch(from, r.Body.Steps)
		for index, end := from, r.Body.Steps; index < end; index++ {
			if s := r.Peek(index); s.Node != record.RootNode && !yield(s) {
				return
			}
		}
	}
}

// Prefetch reads, in one request, the steps from one index up to another.
func (r *Run) Prefetch(from, to int) {
	var keys []string
	for n := max(from/pageSize, 1); n*pageSize < to && r.archived == nil; n++ {
		if r.pages[n] == nil {
			keys = append(keys, r.key(pagePrefix, n))
		}
	}
	r.env.state.Prefetch(keys...)
}

// ReadNote returns a note by its number, from 1.
func (r *Run) ReadNote(n int) *record.Note { return read[record.Note](r, notePrefix, n) }

// PrefetchNotes reads all the notes in one request.
func (r *Run) PrefetchNotes() {
	if r.archived == nil {
		r.env.state.Prefetch(r.recordKeys(r.placeOf(notePrefix, 1), r.recordCount())...)
	}
}

// placeOf puts the records in one order, from 0: pages, blobs, and then notes.
func (r *Run) placeOf(prefix string, n int) int {
	switch prefix {
	case blobPrefix:
		n += r.lastPage()
	case notePrefix:
		n += r.lastPage() + r.Body.Blobs
	}
	return n - 1
}

func (r *Run) recordCount() int { return r.lastPage() + r.Body.Blobs + r.Body.Notes }

// recordKeys returns the keys of the records from one place up to another.
func (r *Run) recordKeys(from, to int) (keys []string) {
	for place := from; place < to; place++ {
		prefix := pagePrefix
		if place >= r.placeOf(notePrefix, 1) {
			prefix = notePrefix
		} else if place >= r.placeOf(blobPrefix, 1) {
			prefix = blobPrefix
		}
		keys = append(keys, r.key(prefix, place-r.placeOf(prefix, 0)))
	}
	return keys
}
