package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/scheduler/internal/record"
)

func (r *run) openScope(s *step, node *definitions.Node) {
	r.setState(s, record.Active)
	r.openFrame(s)
	for _, first := range node.Starts {
		r.ready(r.upcoming(s, first))
	}
	r.review(s)
}

// review does what follows from a change in a frame, and ends its step if nothing in it is open.
// The root is left to conclude.
func (r *run) review(scope *step) {
	frame := scope.Frame
	switch {
	case scope.State != record.Active:
		return
	case frame.Listed:
		r.feed(scope)
	case r.flow.Form == definitions.DAG:
		r.loopBack(scope)
	default:
		r.fireInclusiveJoins(scope)
	}
	if frame.Open > 0 || scope.Index == 0 {
		return
	}
	switch failure := r.frameFailure(scope); {
	case failure == "" && frame.Listed:
		r.collect(scope)
	case failure == "":
		r.succeed(scope, record.Completed, nil)
	case frame.Faulted == 0:
		r.fail(scope, fault{message: failure, permanent: true})
	case r.node(scope).ContinueOnError:
		for _, item := range r.live(scope) {
			r.setState(r.at(item.Index), record.Handled)
		}
		scope.Edit().Error = failure
		if output, err := r.outputs(frame); err == nil {
			scope.Output = r.keep(output)
		}
		r.end(scope, record.Handled, nil)
	default:
		scope.Edit().Error = failure
		r.end(scope, record.Failed, nil)
	}
}

// attachBoundaries activates a step's timers and listeners, unless they are active already.
func (r *run) attachBoundaries(s *step, node *definitions.Node) {
	if s.More().Boundaries != nil {
		return
	}
	for _, boundary := range node.Boundaries {
		if boundary.Kind != definitions.Catch {
			r.attach(s, boundary, 0)
		}
	}
}

func (r *run) attach(host *step, boundary *definitions.Node, fired int) {
	s := r.upcoming(r.at(host.Scope), boundary)
	s.Edit().Host, s.Rare.Fired = host.Index, fired
	host.Edit().Boundaries = append(host.More().Boundaries, s.Index)
	r.ready(s)
}

func (r *run) detachBoundaries(host *step) {
	attached := host.Rare.Boundaries
	host.Rare.Boundaries = nil
	for _, index := range attached {
		r.abandon(r.at(index), record.Cancelled)
	}
}

func (r *run) boundaryFired(s *step) {
	node, host := r.node(s), r.at(s.Rare.Host)
	// The last stays listed, so that a retry of the host does not take the boundaries for unattached.
	if attached := host.Rare.Boundaries; len(attached) > 1 {
		host.Rare.Boundaries = slices.DeleteFunc(attached, func(index int) bool { return index == s.Index })
	}
	switch {
	case r.node(host).Kind == definitions.Race:
		r.close(host, record.Completed)
	case node.Interrupts:
		r.abandon(host, record.Cancelled)
	case node.Rearms < 0 || s.Rare.Fired < node.Rearms:
		r.attach(host, node, s.Rare.Fired+1)
	}
}

func (r *run) throw(s *step, node *definitions.Node) {
	code := cmp.Or(node.Code, "error")
	r.fail(s, fault{code: code, message: fmt.Sprintf("the error %q was thrown", code)})
}

// catch gives a business error to the nearest boundary that takes it.
func (r *run) catch(thrower *step, f fault) bool {
	for host := thrower; host.Index != 0; host = r.at(host.Scope) {
		catcher := catcherOf(r.node(host), f.code)
		if catcher == nil || host.Has(record.Item) {
			continue
		}
		r.stop(thrower)
		r.close(thrower, record.Handled)
		r.abandon(host, record.Cancelled)
		s := r.upcoming(r.at(host.Scope), catcher)
		r.ready(s)
		r.startAttempt(s, catcher, record.Waiting)
		caught, _ := encode(map[string]any{"code": f.code, "message": thrower.Rare.Error}) // two strings
		r.succeed(s, record.Completed, caught)
		return true
	}
	return false
}

func catcherOf(node *definitions.Node, code string) (catchAll *definitions.Node) {
	for _, boundary := range node.Boundaries {
		switch {
		case boundary.Kind != definitions.Catch:
		case boundary.Code == code:
			return boundary
		case boundary.Code == "" && catchAll == nil:
			catchAll = boundary
		}
	}
	return catchAll
}

func (r *run) terminate(s *step, node *definitions.Node) {
	r.close(s, record.Completed)
	scope := r.at(s.Scope)
	if node.TerminateAll {
		scope = r.at(0)
	}
	r.clearTokens(scope, func(*definitions.Node) bool { return true })
	r.review(scope)
}
