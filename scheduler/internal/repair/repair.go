// Package repair is what people do to a run that is not where they want it. A refusal changes nothing.
package repair

import (
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// Retry gives each failed node new attempts.
func Retry(r *run.Run) *wire.Error {
	isDead := func(s *run.Step) bool { return s.Has(record.Dead) }
	switch {
	case r.Status == wire.Failed:
	case r.IsOver(), r.Compensating():
		return r.Forbids("be retried")
	case !slices.ContainsFunc(r.AllLive(), isDead):
		return wire.Errorf(wire.Conflict, "the run is %s and has no failed node, so there is nothing to retry", r.Status)
	}
	r.Note("run.retry", "", "")
	r.Retry()
	return nil
}

// RetryStep is Retry for one dead letter.
func RetryStep(r *run.Run, s *run.Step) {
	r.Note("node.retry", r.Node(s).ID, "")
	if r.UndoFailed() {
		r.Retry()
		return
	}
	r.Forward()
	r.RetryStep(r.Edit(s.Index))
}

// Rerun activates a node again, with all that follows it.
func Rerun(r *run.Run, id string) *wire.Error {
	node, refused := r.Named(id)
	if refused != nil {
		return refused
	}
	s := r.Shown(node)
	switch {
	case r.Status == wire.Cancelled, r.Compensating(), r.UndoFailed():
		return r.Forbids("rerun a node")
	case node.Undoes != nil, node.Host != nil, !r.Form().CanRerun(node):
		return wire.Errorf(wire.Conflict, "the node %q does not run by itself; rerun the one that it belongs to", id)
	case s.State == record.Pending && s.Prev == 0:
		return wire.Errorf(wire.Conflict, "the node %q has not run yet", id)
	case !r.Peek(s.Scope).State.Live():
		return wire.Errorf(wire.Conflict, "the sub-process around %q has ended; rerun that", id)
	}
	if refused := r.Restore(); refused != nil {
		return refused
	}
	r.Note("node.rerun", id, "")
	r.Forward()
	scope := r.Edit(s.Scope)
	r.Revive(scope)
	r.Form().GoTo(r, scope, node)
	return nil
}

// Fire ends a node's sleep or backoff, or makes its human task due.
func Fire(r *run.Run, id string) *wire.Error {
	node, refused := r.Named(id)
	if refused != nil {
		return refused
	}
	var fired bool
	for _, s := range r.AllLive() {
		if r.Node(s) != node || run.WakeTime(s) == 0 {
			continue
		}
		if !fired {
			r.Note("node.fire", id, "")
		}
		fired = true
		r.Wake(r.Edit(s.Index))
	}
	s := r.Shown(node)
	if fired || node.Kind == plan.Sleep && s.State == record.Completed {
		return nil
	}
	return wire.Errorf(wire.Conflict, "the node %q is %s, and has no timer running", id, s.State.Status())
}
