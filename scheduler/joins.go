package scheduler

import (
	"fmt"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A token is what a node of a DAG has told its successors, which count one from each predecessor.
type token uint8

const (
	noToken token = iota
	taken
	skipped
	blocked
)

func (r *run) tokenOf(s *step) token {
	switch s.State {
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
	return noToken
}

func count(s *step, was, is token) {
	s.Settled += change(was == taken || was == skipped, is == taken || is == skipped)
	s.Taken += change(was == taken, is == taken)
	s.Blocked += change(was == blocked, is == blocked)
}

// pass replaces the token that a step's successors have counted by its present one.
func (r *run) pass(s *step, was token) {
	is := r.tokenOf(s)
	if is == was {
		return
	}
	root := r.at(0)
	for _, edge := range r.node(s).Out {
		next := r.latest(root, edge.To)
		count(next, was, is)
		r.consider(next)
	}
}

// consider acts on the counters of a pending step. Skips go through the agenda too, so that
// no decision is taken on counters that a repair has only half set.
func (r *run) consider(s *step) {
	if s.State != record.Pending {
		return
	}
	was := r.tokenOf(s)
	switch s.Flags &^= record.Stuck; r.verdict(s) {
	case taken, skipped:
		r.ready(s)
	case blocked:
		s.Flags |= record.Stuck
	}
	r.pass(s, was)
}

// verdict says what a step's counters mean for it: it runs, is skipped, is blocked, or waits.
func (r *run) verdict(s *step) token {
	node := r.node(s)
	all := len(node.In)
	switch {
	case all == 0, node.Join == definitions.JoinAny && s.Taken > 0:
		return taken
	case node.Join == definitions.JoinAlways:
		if s.Settled+s.Blocked == all {
			return taken
		}
	case s.Settled == all && s.Taken > 0:
		return taken
	case s.Settled == all:
		return skipped
	case s.Blocked > 0 && (node.Join == definitions.JoinAll || s.Settled+s.Blocked == all):
		return blocked
	}
	return noToken
}

// recount sets the counters of some nodes and their successors from the steps before them.
func (r *run) recount(nodes []*definitions.Node) {
	root := r.at(0)
	var steps []*step
	seen := map[*definitions.Node]bool{}
	for _, changed := range nodes {
		for _, node := range append(changed.Successors(), changed) {
			if !seen[node] && node.Undoes == nil {
				seen[node], steps = true, append(steps, r.latest(root, node))
			}
		}
	}
	for _, s := range steps {
		s.Settled, s.Taken, s.Blocked = 0, 0, 0
		for _, edge := range r.node(s).In {
			count(s, noToken, r.tokenOf(r.peekLatest(root, edge.From)))
		}
	}
	for _, s := range steps {
		r.consider(s)
	}
}

// renew gives each of some nodes of a DAG a pending step, and stops what they were doing. Recount next.
func (r *run) renew(nodes []*definitions.Node) {
	root, renewed := r.at(0), definitions.Marks(nodes)
	for _, node := range nodes {
		old := r.latest(root, node)
		r.abandon(old, record.Cancelled)
		r.Body.Loops = trimmed(slices.DeleteFunc(r.Body.Loops, func(index int) bool { return index == old.Index }))
		s := r.upcoming(root, node)
		if s.Flags &^= record.Stuck; node.Repeat != nil {
			s.Edit().Pass, s.Rare.Previous = old.More().Pass, old.More().Previous
			if renewed[node.Repeat.From] {
				s.Rare.Pass, s.Rare.Previous = 0, 0
			}
		}
	}
}

// decideRepeat marks a step that has ended a pass, if another is to follow.
func (r *run) decideRepeat(s *step, repeat *definitions.Repeat) error {
	again, err := expression.Holds(repeat.While, r.scope(s))
	switch {
	case err != nil:
		return fmt.Errorf("repeat: %w", err)
	case again && s.More().Pass+1 >= repeat.Max:
		return fmt.Errorf("repeat: the condition still holds after %d passes, which is the max", repeat.Max)
	case again:
		s.Flags |= record.Looping
		r.Body.Loops = append(r.Body.Loops, s.Index)
	}
	return nil
}

// loopBack begins the next pass of each repeat whose body has come to rest.
func (r *run) loopBack(root *step) {
	for i := 0; i < len(r.Body.Loops); i++ {
		last := r.peek(r.Body.Loops[i])
		node := r.node(last)
		body := node.Repeat.Body
		if slices.ContainsFunc(body, func(other *definitions.Node) bool {
			s := r.peekLatest(root, other)
			return s.State.Live() || s.Has(record.Looping) && len(other.Repeat.Body) < len(body)
		}) {
			continue
		}
		r.renew(body)
		next := r.latest(root, node).Edit()
		next.Pass, next.Previous = last.More().Pass+1, last.Index
		r.recount(body)
		i = -1
	}
}
