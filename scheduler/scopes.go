package scheduler

import (
	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/scheduler/internal/record"
)

func (r *run) openScope(s *step, node *definitions.Node) {
	r.setState(s, record.Active)
	r.openFrame(s)
	if s.With != nil {
		s.Edit().Locals = s.With
	}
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
		r.dismissStandbys(scope)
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
	case r.node(scope).ContinueOnError && r.flow.Form != definitions.BPMN:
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

// terminatedAll is the code of a run that ended its callers too.
const terminatedAll = ":terminate"

func (r *run) terminate(s *step, node *definitions.Node) {
	r.close(s, record.Completed)
	scope := r.at(s.Scope)
	if node.TerminateAll {
		scope, r.Body.Code = r.at(0), terminatedAll
	}
	for list := scope; node.Target != nil && list.Index != 0; list = r.at(list.Scope) {
		if list.Frame.Listed && r.node(list) == node.Target {
			r.abandonAll(list, record.Cancelled)
			list.Frame.Total = list.Frame.Next
			r.review(list)
			return
		}
	}
	r.clearTokens(scope, everyNode)
	r.review(scope)
}

// childCompleted ends a step whose child run has.
func (r *run) childCompleted(s *step, output []byte, code string) {
	if code == terminatedAll && r.flow.Form == definitions.BPMN {
		r.terminate(s, &definitions.Node{TerminateAll: true})
	} else {
		r.succeed(s, record.Completed, output)
	}
}
