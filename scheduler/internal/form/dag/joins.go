package dag

import (
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// An outcome is what a node has told its successors, which count one from each predecessor.
type outcome uint8

const (
	undecided outcome = iota
	taken
	skipped
	blocked
)

func (o outcome) settled() bool { return o == taken || o == skipped }

func outcomeOf(s *run.Step) outcome { return outcomeIn(s.State, s) }

// outcomeIn is the outcome that a step has in a state.
func outcomeIn(state record.State, s *run.Step) outcome {
	switch state {
	case record.Completed, record.Handled, record.Bypassed:
		if !s.Has(record.Looping) {
			return taken
		}
	case record.Skipped:
		return skipped
	case record.Failed:
		return blocked
	case record.Pending:
		if s.Has(record.Stuck) {
			return blocked
		}
	}
	return undecided
}

func count(s *run.Step, was, is outcome) {
	s.Settled += record.Change(was.settled(), is.settled())
	s.Taken += record.Change(was == taken, is == taken)
	s.Blocked += record.Change(was == blocked, is == blocked)
}

// tell replaces the outcome that a step's successors have counted by its present one.
func tell(r *run.Run, s *run.Step, was outcome) {
	is := outcomeOf(s)
	if is == was {
		return
	}
	root := r.Edit(0)
	for _, edge := range r.Node(s).Out {
		next := r.Latest(root, edge.To)
		count(next, was, is)
		consider(r, next)
	}
}

// consider acts on the counters of a pending step. Skips go through the agenda too, so that
// no decision is taken on counters that a repair has only half set.
func consider(r *run.Run, s *run.Step) {
	if s.State != record.Pending {
		return
	}
	was := outcomeOf(s)
	s.Flags &^= record.Stuck
	switch verdict(r.Node(s), s) {
	case taken, skipped:
		r.Ready(s)
	case blocked:
		s.Flags |= record.Stuck
	}
	tell(r, s, was)
}

// verdict says what a step's counters mean for it: it runs, is skipped, is blocked, or waits.
func verdict(node *plan.Node, s *run.Step) outcome {
	all := len(node.In)
	switch {
	case all == 0, node.Join == plan.JoinAny && s.Taken > 0:
		return taken
	case node.Join == plan.JoinAlways:
		if s.Settled+s.Blocked == all {
			return taken
		}
	case s.Settled == all && s.Taken > 0:
		return taken
	case s.Settled == all:
		return skipped
	case s.Blocked > 0 && (node.Join == plan.JoinAll || s.Settled+s.Blocked == all):
		return blocked
	}
	return undecided
}

// recount sets the counters of some nodes and their successors from the steps before them.
func recount(r *run.Run, nodes []*plan.Node) {
	root := r.Edit(0)
	var steps []*run.Step
	var seen plan.NodeSet
	for _, changed := range nodes {
		for _, node := range append(changed.Successors(), changed) {
			if node.Undoes == nil && seen.Add(node) {
				steps = append(steps, r.Latest(root, node))
			}
		}
	}
	for _, s := range steps {
		s.Settled, s.Taken, s.Blocked = 0, 0, 0
		for _, edge := range r.Node(s).In {
			count(s, undecided, outcomeOf(r.PeekLatest(root, edge.From)))
		}
	}
	for _, s := range steps {
		consider(r, s)
	}
}
