// Package run is one instance of a flow: its steps, their frames and attempts, and its life from start to end.
// How tokens move is left to a Form, and what a node does to a Kind.
//
// A run writes only its own records, and the index keys that lead to its own steps. For all else it leaves intents.
package run

import (
	"cmp"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// A Step is one activation of a node. A run's steps are only ever added to, so they are its history too.
type Step = record.Step

// An Env is what the runs of one partition are given.
type Env struct {
	state *state.State
	turn  *turn.Turn
	kinds Kinds
	// spare is a list of intents that no run is using.
	spare []intent.Intent
	// Every task leaves these intents, so their memory is used again.
	enqueues slab[intent.Enqueue]
	dequeues slab[intent.Dequeue]
	measures slab[intent.Measure]
	// damaged is told of a record that a run cannot read.
	damaged func(run string, damage *state.Damage)
}

// NewEnv returns an Env whose runs have these kinds of node, besides tasks and those of their form.
func NewEnv(records *state.State, current *turn.Turn, kinds Kinds, damaged func(string, *state.Damage)) *Env {
	return &Env{state: records, turn: current, kinds: kinds, damaged: damaged}
}

// EndBatch is called once all intents have been carried out.
func (e *Env) EndBatch() {
	e.enqueues = e.enqueues[:0]
	e.dequeues = e.dequeues[:0]
	e.measures = e.measures[:0]
}

type slab[T any] []T

func (s *slab[T]) hold(value T) *T {
	*s = append(*s, value)
	return &(*s)[len(*s)-1]
}

// A Run is a stored run, with what is known about it while a batch uses it.
type Run struct {
	record.Run
	ID string
	// Plan is nil until Follow.
	Plan *plan.Flow

	env  *Env
	form Form
	// archived is set for a run that was read from the archive.
	archived *archived
	scratch  map[any]any

	// These last for one batch.
	pages               map[int]*page
	input, vars         any
	intents             []intent.Intent
	taken               int
	bound, dirty, awake bool
}

// Bind readies a run for a batch, and reports whether that is news. Unbind must then end the batch.
func (r *Run) Bind(id string, env *Env) bool {
	if r.bound {
		return false
	}
	// The first id is kept, since a later one may be a slice of a large entry.
	r.ID = cmp.Or(r.ID, id)
	r.env = env
	r.bound = true
	return true
}

// Follow gives a bound run its plan, and the rules of the plan's form.
func (r *Run) Follow(flow *plan.Flow, form Form) {
	r.Plan = flow
	r.form = form
}

// Unbind lets go of all that lasts for one batch.
func (r *Run) Unbind() {
	r.Plan, r.pages, r.input, r.vars = nil, nil, nil, nil
	r.intents, r.taken = nil, 0
	r.bound, r.dirty, r.awake = false, false, false
}

// Turn describes the entry in hand.
func (r *Run) Turn() *turn.Turn { return r.env.turn }

// Now is the entry's time.
func (r *Run) Now() int64 { return r.env.turn.Now }

// Ask leaves an intent for the partition.
func (r *Run) Ask(wanted intent.Intent) {
	if r.intents == nil {
		r.intents, r.env.spare = r.env.spare, nil
	}
	r.intents = append(r.intents, wanted)
}

// NextIntent hands over the oldest intent, or nil.
func (r *Run) NextIntent() intent.Intent {
	if r.taken == len(r.intents) {
		if r.intents != nil {
			clear(r.intents)
			r.env.spare = r.intents[:0]
		}
		r.intents, r.taken = nil, 0
		return nil
	}
	r.taken++
	return r.intents[r.taken-1]
}

// Touch notes that the run has changed, and has it advanced before the entry ends.
func (r *Run) Touch() {
	if !r.dirty {
		r.dirty = true
		r.env.state.Put(r.ID, r)
	}
	if !r.awake {
		r.awake = true
		r.Ask(intent.Advance{})
	}
}

// Rest says that the run has been advanced.
func (r *Run) Rest() { r.awake = false }

// Stamp returns the entry's time, moved on so that the run's history has one order.
func (r *Run) Stamp() int64 {
	r.Body.Stamp = max(r.Body.Stamp+1, r.Now())
	return r.Body.Stamp
}

// Scratch returns the run's one T. It is not stored, and may be zero again at any time, so it only saves work.
func Scratch[T any](r *Run) *T {
	kept, ok := r.scratch[(*T)(nil)].(*T)
	if ok {
		return kept
	}
	if r.scratch == nil {
		r.scratch = map[any]any{}
	}
	kept = new(T)
	r.scratch[(*T)(nil)] = kept
	return kept
}

// Note adds to the history what whoever acts has done.
func (r *Run) Note(kind, node, detail string) {
	r.AddNote(&record.Note{Time: r.Stamp(), Type: kind, Node: node, Actor: r.Turn().ActorName(), Detail: detail})
}

// AddNote is Note in full.
func (r *Run) AddNote(note *record.Note) {
	r.Touch()
	r.Body.Notes++
	r.env.state.Shelve(r.key(notePrefix, r.Body.Notes), note)
}

// Emit publishes a step's parameters as the event that its ref names.
func (r *Run) Emit(s *Step) { r.Ask(intent.Emit{Name: s.Ref, ID: r.TaskKey(s), Data: r.JSON(s.With)}) }

// Chain is what the run's events carry. If no event started it, they begin a chain.
func (r *Run) Chain() string {
	if r.Turn().MaxChain == 0 {
		return ""
	}
	return cmp.Or(r.Body.Chain, r.Root())
}

// Announce publishes a lifecycle event of the run.
func (r *Run) Announce(event wire.Lifecycle) {
	event.ID, event.Key = r.ID, r.Key
	event.Flow, event.Version = r.Flow, r.Version
	event.Time = r.Turn().Time()
	r.Ask(intent.Announce{Event: &event})
}
