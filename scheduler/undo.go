package scheduler

import (
	"cmp"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// Compensations are the items of a list, run one at a time. They go in the reverse order of
// completion, which puts every dependent before what it depended on.

func (r *run) undoable(from int, concerns func(*step) bool) []*step {
	var done []*step
	for s := range r.steps(from) {
		isList := s.Frame != nil && s.Frame.Listed
		if s.State == record.Completed && r.node(s).Compensate != nil && !isList && !s.Has(record.Undone|record.Cached) && concerns(s) {
			done = append(done, s)
		}
	}
	slices.SortFunc(done, func(a, b *step) int { return cmp.Compare(b.Ended, a.Ended) })
	return done
}

// notePass keeps with a step in a loop the pass that its compensation will see. A loop's last node has it already.
func (r *run) notePass(s *step, node *definitions.Node) {
	if node.Compensate != nil && node.Loop != nil && node.Repeat == nil {
		last := r.peekLatest(r.peek(0), node.Loop).More()
		s.Edit().Pass, s.Rare.Previous = last.Pass, last.Previous
	}
}

func (r *run) undo(list *step, done []*step) {
	r.openList(list, len(done), func(i int, item *step) {
		item.Node, item.Edit().Undoes = r.node(done[i]).Compensate.Index+1, done[i].Index
	})
}

// undoRun begins to compensate a DAG, and reports whether there was anything to undo.
func (r *run) undoRun() bool {
	if !r.flow.Compensates || r.flow.Form != definitions.DAG {
		return false
	}
	done := r.undoable(1, func(*step) bool { return true })
	if done == nil {
		return false
	}
	r.note("run.compensating", "", "", nil)
	list := r.at(r.allocate(1))
	list.Node, r.Body.Undoing = record.UndoNode, list.Index
	r.undo(list, done)
	return true
}

// undoScope compensates what has completed beside a BPMN throw event, or in its target.
func (r *run) undoScope(s *step, node *definitions.Node) {
	scope := r.peek(s.Scope)
	// An event sub-process acts for the sub-process that it undoes, or for the scope that it is in.
	if r.node(scope).OnEvent {
		scope = r.peek(cmp.Or(scope.More().Undoes, scope.Scope))
	}
	r.undo(s, r.undoable(scope.Index, func(done *step) bool {
		for inner := done; inner.Index > scope.Index; inner = r.peek(inner.Scope) {
			// A sub-process that did not complete is not undone, and one with a handler is undone by that alone.
			if outer := r.node(inner); outer != r.node(done) && (inner.State != record.Completed || outer.Compensate != nil) {
				return false
			}
			if inner.Scope == scope.Index {
				return node.Target == nil || node.Target == r.node(inner)
			}
		}
		return false
	}))
}

func (r *run) markUndone(s *step) {
	s.Flags |= record.Undone
	if s.Has(record.Item) {
		r.at(s.Scope).Flags |= record.Undone
	}
	if key := s.More().Cache; key != "" {
		r.c.state.Delete(key)
	}
}
