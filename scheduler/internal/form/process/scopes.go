package process

import (
	"cmp"

	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// terminatedAll is the code of a run that ended its callers too.
const terminatedAll = ":terminate"

func openScope(r *run.Run, s *run.Step) error {
	r.OpenScope(s, r.Node(s).Starts)
	return nil
}

func terminate(r *run.Run, s *run.Step) error {
	node := r.Node(s)
	if node.TerminateAll {
		terminateAll(r, s)
		return nil
	}
	r.Close(s, record.Completed)
	scope := r.Edit(s.Scope)
	for list := scope; node.Target != nil && list.Index != 0; list = r.Edit(list.Scope) {
		if list.IsList() && r.Node(list) == node.Target {
			r.CutShort(list)
			r.Review(list)
			return nil
		}
	}
	empty(r, scope)
	return nil
}

func terminateAll(r *run.Run, s *run.Step) {
	r.Close(s, record.Completed)
	r.Body.Code = terminatedAll
	empty(r, r.Edit(0))
}

func empty(r *run.Run, scope *run.Step) {
	clearTokens(r, scope, everyNode)
	r.Review(scope)
}

func (Form) ChildCompleted(r *run.Run, s *run.Step, code string) bool {
	if code == terminatedAll {
		terminateAll(r, s)
	}
	return code == terminatedAll
}

// undo compensates what has completed in a step's scope.
func undo(r *run.Run, s *run.Step) error {
	scope, target := r.Peek(s.Scope), r.Node(s).Target
	// An event sub-process acts for the sub-process that it undoes, or for the scope that it is in.
	if r.Node(scope).OnEvent {
		scope = r.Peek(cmp.Or(run.ItemOf(scope).Undoes, scope.Scope))
	}
	concerns := func(done *run.Step) bool {
		for inner := done; inner.Index > scope.Index; inner = r.Peek(inner.Scope) {
			// A sub-process that did not complete is not undone, and one with a handler is undone by that alone.
			node := r.Node(inner)
			if node != r.Node(done) && (inner.State != record.Completed || node.Compensate != nil) {
				return false
			}
			if inner.Scope == scope.Index {
				return target == nil || target == node
			}
		}
		return false
	}
	r.Undo(s, r.Undoable(scope.Index, concerns))
	return nil
}
