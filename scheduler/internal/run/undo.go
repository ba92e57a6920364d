package run

import (
	"cmp"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// Compensations are the items of a list, run one at a time. They go in the reverse order of
// completion, which puts every dependent before what it depended on.

// Undoable lists, in that order, the steps from an index on that can be undone and that concern the caller.
func (r *Run) Undoable(from int, concerns func(*Step) bool) (done []*Step) {
	for s := range r.Steps(from) {
		didWork := s.State == record.Completed && !s.IsList() && !s.Has(record.Undone|record.Cached)
		if didWork && r.Node(s).Compensate != nil && concerns(s) {
			done = append(done, s)
		}
	}
	slices.SortFunc(done, func(a, b *Step) int { return cmp.Compare(b.Ended, a.Ended) })
	return done
}

// Undo makes a step the list of the compensations of others.
func (r *Run) Undo(list *Step, done []*Step) {
	r.openList(list, len(done), func(i int, item *Step) {
		item.Node = r.Node(done[i]).Compensate.Number + 1
		items.Edit(item).Undoes = done[i].Index
	})
}

// undoRun begins to compensate the whole run, and reports whether there was anything to undo.
func (r *Run) undoRun() bool {
	if !r.Plan.Compensates || !r.Plan.UndoOnFailure {
		return false
	}
	done := r.Undoable(1, func(*Step) bool { return true })
	if done == nil {
		return false
	}
	r.Note("run.compensating", "", "")
	r.newBranch()
	list := r.Edit(r.allocate(1))
	list.Node = record.UndoNode
	r.Body.Undoing = list.Index
	r.Undo(list, done)
	return true
}

func (r *Run) undone(s *Step) {
	s.Flags |= record.Undone
	if s.Has(record.Item) {
		r.Edit(s.Scope).Flags |= record.Undone
	}
	if cacheKey := inputs.Of(s).Cache; cacheKey != "" {
		r.Ask(intent.DropCache{Key: cacheKey})
	}
}

// Compensating reports whether the run is undoing its work, before it ends.
func (r *Run) Compensating() bool { return r.Body != nil && r.Body.Closing != "" && !r.Status.Ended() }

// UndoFailed reports whether the run's compensation waits for an operator.
func (r *Run) UndoFailed() bool { return r.Peek(r.Body.Undoing).State.Faulted() }

// undoneNodes lists what the run's compensation undid.
func (r *Run) undoneNodes() (nodes []*plan.Node) {
	if r.Body.Undoing == 0 {
		return nil
	}
	list := r.Peek(r.Body.Undoing).Frame
	for i := range list.Total {
		if s := r.Peek(ItemOf(r.Peek(list.Base + i)).Undoes); s.Has(record.Undone) && s.Node > 0 {
			nodes = append(nodes, r.Node(s))
		}
	}
	return nodes
}
