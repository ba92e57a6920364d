package repair

import (
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// A person who completes a task may send the run back to an earlier node, or on to a later one.

// Destination returns the node with an id, if whoever acts may send the run there from another.
func Destination(r *run.Run, from *plan.Node, id string) (*plan.Node, *wire.Error) {
	target, refused := r.Named(id)
	if refused != nil {
		return nil, refused
	}
	onPath := slices.Contains(plan.Ancestors(from), target) || slices.Contains(plan.Descendants(from), target)
	if !onPath || target.Host != nil {
		const format = "%q is neither before nor after %q, so the run cannot be sent there"
		return nil, wire.Errorf(wire.Conflict, format, id, from.ID)
	}
	siblings := r.Plan.Members
	if from.Parent != nil {
		siblings = from.Parent.Members
	}
	// Or else a candidate for one approval could pass over all the others.
	if r.Turn().Restricted() && !slices.Contains(plan.WithoutLoops(siblings).Before(from), target) {
		return nil, wire.Errorf(wire.Forbidden, "only an operator may send a run on, and %q is not before %q", id, from.ID)
	}
	return target, nil
}

// Send completes a step, and has the run go on at a destination.
func Send(r *run.Run, s *run.Step, target *plan.Node, output []byte) {
	form := r.Form()
	if form.SendOn(r, s, target) {
		r.Complete(s, output)
		return
	}
	s.Output = r.Keep(output)
	if err := form.Absorb(r, s); err != nil {
		r.FailOn(s, err)
		return
	}
	r.Close(s, record.Completed)
	scope := r.Edit(s.Scope)
	if !s.Has(record.Item) {
		form.GoTo(r, scope, target)
		return
	}
	// The task's other items stay if the target is on a branch beside them.
	form.GoTo(r, r.Edit(scope.Scope), target)
	r.Review(scope)
}
