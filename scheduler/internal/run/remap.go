package run

import (
	"cmp"
	"maps"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A Mapping pairs the nodes of a run's plan with their counterparts in another version.
type Mapping struct {
	To      *plan.Flow
	Version int
	// Nodes has no entry for a node that is dropped.
	Nodes map[*plan.Node]*plan.Node
}

// Kept returns the nodes of the other version that are counterparts.
func (m *Mapping) Kept() plan.NodeSet { return plan.SetOf(slices.Collect(maps.Values(m.Nodes))) }

// Unstarted reports whether a step has no attempt open, so that it can begin again under another version.
func Unstarted(s *Step) bool {
	return s.Frame == nil && s.State != record.Leased && s.State != record.Callback && s.State != record.Waiting
}

// Remap makes the run's steps those of another version's nodes. Package migration readies the run first.
func (r *Run) Remap(m *Mapping) {
	kept := r.activations()
	for s := range r.Steps(1) {
		if s.Node > 0 {
			r.rename(r.Edit(s.Index), m.Nodes[r.Node(s)])
		}
	}
	r.Version = m.Version
	r.Plan = m.To
	r.scratch = nil
	r.input = nil
	r.vars = nil
	r.rehouse(kept)
}

// activations lists the steps of nodes. A pending step is one only while it is its node's latest.
func (r *Run) activations() (kept []*Step) {
	for s := range r.Steps(1) {
		if s.Node <= 0 {
			continue
		}
		if s.State != record.Pending || s.Has(record.Item) || r.PeekLatest(r.Peek(s.Scope), r.Node(s)) == s {
			kept = append(kept, s)
		}
	}
	return kept
}

func (r *Run) rename(s *Step, next *plan.Node) {
	old := r.Node(s)
	s.Latest, s.Live, s.Prev = 0, 0, 0
	s.Flags &^= record.Stuck
	if s.Attempt > 0 {
		keepAttempt(s, old, next)
	}
	if next == nil {
		s.Node = record.DroppedNode
		origins.Edit(s).Dropped = old.ID
		return
	}
	s.Node = next.Number + 1
}

// keepAttempt keeps with a step that has been tried what it had from its old node.
func keepAttempt(s *Step, old, next *plan.Node) {
	s.Flags |= record.Migrated
	// A service that has done the work must still know the task by its key.
	if next != nil && next.KeyID != old.KeyID {
		origins.Edit(s).KeyID = cmp.Or(origins.Of(s).KeyID, old.KeyID)
	}
	if t := timers.Of(s); t.Deadline != 0 {
		timers.Edit(s).Timeout = cmp.Or(t.Timeout, old.Timeout.Microseconds())
	}
}

// rehouse gives each scope a frame for its new members, whose homes point to the steps that exist.
func (r *Run) rehouse(existing []*Step) {
	for _, scope := range append(existing, r.Peek(0)) {
		if scope.Frame != nil && !scope.IsList() {
			scope.Frame.Base = r.allocate(len(r.Members(r.Edit(scope.Index))))
		}
	}
	for _, s := range existing {
		if s.Node <= 0 || s.Has(record.Item) {
			continue
		}
		home := r.home(r.Edit(s.Scope), r.Node(s))
		r.Edit(s.Index).Prev = home.Latest
		home.Latest = s.Index
		home.Live += record.Change(false, s.State.Live())
	}
}

// FillInput gives the input the defaults that another version's expressions count on.
func (r *Run) FillInput(fields []plan.Field) {
	input, isObject := r.Values().MustDecode(r.JSON(r.Body.Input)).(map[string]any)
	var filled bool
	for _, field := range fields {
		if isObject && input[field.Name] == nil && field.Default != nil {
			input[field.Name] = jsonvalue.MustDecode(field.Default)
			filled = true
		}
	}
	if filled {
		r.Body.Input = r.Keep(state.Must(jsonvalue.Encode(input)))
		r.input = nil
	}
}
