// Package runs is the table of a partition's runs. It finds them, lists them and archives them,
// and it is the only way to change one.
package runs

import (
	"iter"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/catalog"
	"github.com/braidflow/braid/scheduler/internal/form"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/node"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/timer"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// A Table is that of one partition.
type Table struct {
	state    *state.State
	turn     *turn.Turn
	catalog  *catalog.Catalog
	timers   *timer.Timers
	archive  Archive
	env      *run.Env
	carryOut func(*run.Run, intent.Intent)

	counters state.Pinned[counters, *counters]
	// lastStored is the greatest run id that the store may hold.
	lastStored string
	chunk      openChunk
	// bound are the runs that the batch has used, and awake those that the entry has yet to advance.
	bound, awake []*run.Run
	// wrecks have yet to be set aside. found counts all that there have been.
	wrecks map[string]wreck
	found  int
}

// New returns the table in a state. It gives its runs' intents to carryOut.
func New(s *state.State, current *turn.Turn, flows *catalog.Catalog, timers *timer.Timers, archive Archive,
	carryOut func(*run.Run, intent.Intent),
) *Table {
	t := &Table{state: s, turn: current, catalog: flows, timers: timers, archive: archive, carryOut: carryOut}
	t.env = run.NewEnv(s, current, node.Kinds, t.noteDamage)
	t.wrecks = map[string]wreck{}
	t.counters = state.Pin[counters](s, "runs")
	t.lastStored = t.counters.Get().Last
	return t
}

// MayHold reports whether the store could have a run, so that reading it ahead is of use.
func (t *Table) MayHold(id string) bool { return id <= t.lastStored }

func (t *Table) mayHave(id string) bool {
	isID := len(id) == protocol.RunIDLength && strings.IndexByte(id, '/') < 0
	return isID && (t.MayHold(id) || t.state.Cached(id))
}

// Has reports whether an id is taken. For a new one, it costs less than Header.
func (t *Table) Has(id string) bool { return t.mayHave(id) && t.state.Has(id) }

// Header returns a run without its plan, and if it is archived or set aside, without its Body. It is nil if there is none.
func (t *Table) Header(id string) *run.Run {
	r := t.wrecks[id].standIn
	if r == nil && t.mayHave(id) {
		r = t.stored(id)
	}
	if r != nil {
		t.bind(r, id)
	}
	return r
}

func (t *Table) bind(r *run.Run, id string) {
	if r.Bind(id, t.env) {
		t.bound = append(t.bound, r)
	}
}

func (t *Table) follow(r *run.Run) *wire.Error {
	if r.Plan != nil {
		return nil
	}
	flow, setAside := t.catalog.Plan(r.Flow, r.Version)
	if setAside == nil {
		r.Follow(flow, form.Of(flow))
	}
	return setAside
}

// Get returns a run, or nil if it is gone, archived or set aside.
func (t *Table) Get(id string) *run.Run {
	if r := t.Header(id); r != nil && r.Body != nil && t.follow(r) == nil {
		return r
	}
	return nil
}

// Read returns a run, from the archive if need be. An archived one must be restored before it is changed.
func (t *Table) Read(id string) (r *run.Run, refused *wire.Error) {
	r = t.Header(id)
	if r == nil {
		return nil, wire.Errorf(wire.NotFound, "there is no run %.80q", id)
	}
	if r.Aside {
		return nil, wire.Errorf(wire.Conflict, "%s; it can only be cancelled", r.Error)
	}
	if r.Body == nil {
		r = t.unpack(r)
	}
	if r == nil {
		return nil, wire.Errorf(wire.NotFound, "the archive no longer holds the run %q", id)
	}
	return r, t.follow(r)
}

// Make readies a new run, which is not stored until it is launched.
func (t *Table) Make(id string, flow *plan.Flow, header record.Run) *run.Run {
	r := &run.Run{Run: header}
	t.bind(r, id)
	r.Follow(flow, form.Of(flow))
	return r
}

// Step returns a step for reading, or nil if its run is gone, archived or set aside.
func (t *Table) Step(id string, index int) (r *run.Run, s *run.Step) {
	r = t.Get(id)
	if r == nil || turn.Contain(func() { s = r.Peek(index) }) != nil {
		return nil, nil
	}
	return r, s
}

// Steps yields, for reading, the steps that index keys lead to.
func (t *Table) Steps(keys []string) iter.Seq2[*run.Run, *run.Step] {
	return func(yield func(*run.Run, *run.Step) bool) {
		ids := make([]string, len(keys))
		for i, each := range keys {
			ids[i], _ = key.ParseStep(each)
		}
		t.state.Prefetch(ids...)
		for _, each := range keys {
			if r, s := t.Step(key.ParseStep(each)); r != nil && !yield(r, s) {
				return
			}
		}
	}
}

// EndBatch lets go of the runs.
func (t *Table) EndBatch() {
	for _, r := range t.bound {
		r.Unbind()
	}
	t.env.EndBatch()
	clear(t.bound)
	t.bound = t.bound[:0]
	t.lastStored = t.counters.Get().Last
}
