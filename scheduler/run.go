package scheduler

import (
	"fmt"
	"iter"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A step is one activation of a node. A run's steps are only ever added to, so they are its history too.
type step = record.Step

// Steps are stored in pages, so that a change costs a page and not a run.
const pageSize = 16

// A run is a stored run, with what is known about it while a batch uses it.
type run struct {
	record.Run
	c  *Core
	id string
	// frozen holds the parts of a run that was read from the archive.
	frozen  map[string][]byte
	history *timeline
	trail   *trail

	// These last for one batch.
	flow                 *definitions.Flow
	pages                map[int]*page
	input, vars          any
	loaded, dirty, awake bool
}

type page struct {
	*record.Page
	dirty bool
}

// header returns a run, which has no Body if it is archived, or nil.
func (c *Core) header(id string) *run {
	if !isRunKey(id) || id > c.lastStored && !c.state.Cached(id) {
		return nil
	}
	r := state.Get[run](c.state, id)
	if r != nil {
		c.adopt(r, id)
	}
	return r
}

// run returns a run that is not archived, or nil.
func (c *Core) run(id string) *run {
	if r := c.header(id); r != nil && r.Body != nil {
		return r.withFlow()
	}
	return nil
}

func (c *Core) adopt(r *run, id string) {
	if r.c == nil {
		r.c, r.id = c, id
	}
	if !r.loaded {
		r.loaded, c.loaded = true, append(c.loaded, r)
	}
}

func (r *run) withFlow() *run {
	if r.flow == nil {
		r.flow = r.c.flow(r.Flow, r.Version)
	}
	return r
}

func (r *run) unload() {
	r.flow, r.pages, r.input, r.vars, r.loaded, r.dirty = nil, nil, nil, nil, false, false
}

func (r *run) status() wire.Status { return wire.Status(r.Status) }

// touch marks the run as changed, and has it advanced before the entry ends.
func (r *run) touch() {
	if !r.dirty {
		r.dirty = true
		r.c.state.Put(r.id, r)
	}
	if !r.awake {
		r.awake, r.c.awake = true, append(r.c.awake, r)
	}
}

// stamp returns the entry's time, moved on so that the run's history has one order.
func (r *run) stamp() int64 {
	r.Body.Stamp = max(r.Body.Stamp+1, r.c.now)
	return r.Body.Stamp
}

func part[T any, P interface {
	*T
	state.Record
}](r *run, kind string, n int) P {
	key := partKey(kind, r.id, n)
	if r.frozen != nil {
		return state.Decode[T, P](key, r.frozen[key])
	}
	found := state.Get[T, P](r.c.state, key)
	if found == nil {
		// The store has gone back since the run's header was cached, so nothing of this batch counts.
		panic(state.Failure{Err: fmt.Errorf("the store lacks the record %q", key)})
	}
	return found
}

func (r *run) page(n int, write bool) *record.Page {
	if n == 0 {
		return &r.Body.Head
	}
	p := r.pages[n]
	if p == nil {
		if r.pages == nil {
			r.pages = map[int]*page{}
		}
		p = &page{Page: part[record.Page](r, pagePart, n)}
		r.pages[n] = p
	}
	if write && !p.dirty {
		p.dirty = true
		r.c.state.Put(partKey(pagePart, r.id, n), p.Page)
	}
	return p.Page
}

// peek returns a step for reading.
func (r *run) peek(index int) *step {
	steps := r.page(index/pageSize, false).Steps
	if at := index % pageSize; at < len(steps) && steps[at] != nil {
		steps[at].Index = index
		return steps[at]
	}
	return &step{Index: index}
}

// at returns a step for changing.
func (r *run) at(index int) *step {
	r.touch()
	p, at := r.page(index/pageSize, true), index%pageSize
	if at >= len(p.Steps) {
		if p.Steps == nil {
			p.Steps = make([]*step, 0, pageSize)
		}
		p.Steps = append(p.Steps, make([]*step, at+1-len(p.Steps))...)
	}
	if p.Steps[at] == nil {
		p.Steps[at] = &step{}
	}
	p.Steps[at].Index = index
	return p.Steps[at]
}

func (r *run) lastPage() int { return max(r.Body.Steps-1, 0) / pageSize }

// allocate adds a block of steps and returns the index of the first.
func (r *run) allocate(count int) int {
	base, had := r.Body.Steps, r.lastPage()
	r.Body.Steps += count
	for n := had + 1; n <= r.lastPage(); n++ {
		r.c.state.Create(partKey(pagePart, r.id, n), &record.Page{})
	}
	return base
}

// steps yields, for reading, every step from an index on that has a node.
func (r *run) steps(from int) iter.Seq[*step] {
	return func(yield func(*step) bool) {
		r.prefetchPages(from, r.Body.Steps)
		for index, end := from, r.Body.Steps; index < end; index++ {
			if s := r.peek(index); s.Node != record.RootNode && !yield(s) {
				return
			}
		}
	}
}

func (r *run) prefetchPages(from, to int) {
	var keys []string
	for n := max(from/pageSize, 1); n*pageSize < to && r.frozen == nil; n++ {
		if r.pages[n] == nil {
			keys = append(keys, partKey(pagePart, r.id, n))
		}
	}
	r.c.state.Prefetch(keys...)
}

// guard confines a fault in the rules to this run.
func (r *run) guard(work func()) *wire.Error {
	fault := contain(work)
	if fault != nil && r.Body != nil && !r.status().Ended() {
		r.touch()
		// The run ends visibly even if its steps cannot be stopped in order.
		_ = contain(func() { r.abandonAll(r.at(0), record.Interrupted) })
		r.Error, r.Body.Agenda = fault.Message, nil
		_ = contain(func() { r.finish(wire.Failed) })
	}
	return fault
}
