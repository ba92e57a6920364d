package process

import (
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// A boundary listens while its host is open, and an event start while anything else in its scope is.
// Those that catch errors have no step until they do.

func isBoundary(s *run.Step) bool { return attachments.Of(s).Host != 0 }

// attachBoundaries activates what listens around a step, unless it is active already.
func attachBoundaries(r *run.Run, s *run.Step) {
	node := r.Node(s)
	if !node.EventStart {
		armEventStarts(r, r.Edit(s.Scope))
	}
	if attachments.Of(s).Boundaries != nil {
		return
	}
	for _, boundary := range node.Boundaries {
		attach(r, s, boundary, 0)
	}
}

func attach(r *run.Run, host *run.Step, boundary *plan.Node, fired int) {
	if boundary.Kind == plan.Catch {
		return
	}
	s := r.Upcoming(r.Edit(host.Scope), boundary)
	*attachments.Edit(s) = attachment{Host: host.Index, Fired: fired}
	attached := attachments.Edit(host)
	attached.Boundaries = append(attached.Boundaries, s.Index)
	r.Ready(s)
}

func detachBoundaries(r *run.Run, host *run.Step) {
	attached := attachments.Of(host).Boundaries
	if attached == nil {
		return
	}
	attachments.Edit(host).Boundaries = nil
	for _, index := range attached {
		r.Abandon(r.Edit(index), record.Cancelled)
	}
}

func boundaryFired(r *run.Run, s *run.Step) {
	node, host := r.Node(s), r.Edit(attachments.Of(s).Host)
	// The last stays listed, so that a retry of the host does not take the boundaries for unattached.
	if attached := attachments.Edit(host); len(attached.Boundaries) > 1 {
		attached.Boundaries = slices.DeleteFunc(attached.Boundaries, func(index int) bool { return index == s.Index })
	}
	switch {
	case r.Node(host).Kind == plan.Race:
		r.Close(host, record.Completed)
	case node.Interrupts:
		r.Abandon(host, record.Cancelled)
	case rearms(r, s):
		attach(r, host, node, attachments.Of(s).Fired+1)
	}
}

// rearms leaves a fault in the condition to the next activation, which fails visibly with it.
func rearms(r *run.Run, s *run.Step) bool {
	again, err := expression.Holds(r.Node(s).Rearms, language.With(r.Scope(s), "fired", attachments.Of(s).Fired+1))
	return again || err != nil
}

func eventStarts(r *run.Run, scope *run.Step) []*plan.Node {
	if scope.Index == 0 {
		return r.Plan.EventStarts
	}
	return r.Node(scope).EventStarts
}

// preempted reports whether an event sub-process has taken the place of the rest of a scope.
func preempted(r *run.Run, scope *run.Step) bool {
	return slices.ContainsFunc(eventStarts(r, scope), func(node *plan.Node) bool {
		return node.Interrupts && holdsToken(r, scope, node.Out[0].To)
	})
}

func armEventStarts(r *run.Run, scope *run.Step) {
	for _, node := range eventStarts(r, scope) {
		state := r.PeekLatest(scope, node).State
		idle := state == record.Pending || state == record.Cancelled
		if idle && node.Kind != plan.Catch && !preempted(r, scope) {
			r.Ready(r.Upcoming(scope, node))
		}
	}
}

// dismissEventStarts keeps them from holding open a scope that has nothing else to do.
func dismissEventStarts(r *run.Run, scope *run.Step) {
	var open []int
	for _, node := range eventStarts(r, scope) {
		if s := r.PeekLatest(scope, node); s.State.Open() {
			open = append(open, s.Index)
		}
	}
	if len(open) == scope.Frame.Open {
		for _, index := range open {
			r.Abandon(r.Edit(index), record.Cancelled)
		}
	}
}

func eventStartFired(r *run.Run, scope *run.Step, node *plan.Node) {
	switch s := r.PeekLatest(scope, node); {
	case node.Interrupts:
		clearTokens(r, scope, everyNode)
	case rearms(r, s):
		next := r.Upcoming(scope, node)
		attachments.Edit(next).Fired = attachments.Of(s).Fired + 1
		r.Ready(next)
	}
}
