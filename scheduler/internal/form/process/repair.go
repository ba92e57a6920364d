package process

import (
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// GoTo puts a scope where it would be had a token just reached a node. Branches that run beside the node go on.
func (Form) GoTo(r *run.Run, scope *run.Step, target *plan.Node) {
	graph := plan.WithoutLoops(r.Members(scope))
	following := graph.After(target)
	ahead, beside := plan.SetOf(following), branchesBeside(graph, target)
	// A gateway that is ahead keeps what other branches have brought.
	held := map[*plan.Node][]int{}
	for _, node := range following {
		held[node] = tokensAt(r.PeekLatest(scope, node))
	}
	clearTokens(r, scope, func(node *plan.Node) bool {
		listens := node.Host != nil || node.EventStart || node.OnEvent && !preempted(r, scope)
		return ahead.Has(node) || !beside.Has(node) && !listens
	})
	holds := func(node *plan.Node) bool { return holdsToken(r, scope, node) }
	for _, join := range following[1:] {
		tokens := make([]int, len(join.In))
		for position, edge := range join.In {
			if ahead.Has(edge.From) || join.Join == plan.JoinEach {
				continue
			}
			if held[join] != nil && beside.Has(edge.From) {
				tokens[position] = held[join][position]
			}
			// A branch that has ended, or was passed over, will not come again.
			if tokens[position] == 0 && join.Join == plan.JoinParallel && !slices.ContainsFunc(graph.Before(edge.From), holds) {
				tokens[position] = 1
			}
		}
		leaveTokens(r, scope, join, tokens)
	}
	r.Restart(scope, target)
}

// branchesBeside finds those that a fork on the way to a node starts along with it.
func branchesBeside(graph plan.ForwardGraph, target *plan.Node) plan.NodeSet {
	way := graph.Before(target)
	onWay := plan.SetOf(way)
	staysOnWay := func(edge *plan.Edge) bool { return onWay.Has(edge.To) }
	var branches []*plan.Node
	for _, fork := range way[1:] {
		successors := graph.Next[fork]
		leftBy := successors[slices.IndexFunc(successors, onWay.Has)]
		if leftBy.Spawns() && !slices.ContainsFunc(fork.Out, staysOnWay) {
			branches = append(branches, fork)
		}
		for _, next := range successors {
			parallel := next.Host == nil && leftBy.Host == nil && !fork.Exclusive
			if !onWay.Has(next) && (next.Spawns() || parallel) {
				branches = append(branches, next)
			}
		}
	}
	return plan.SetOf(graph.After(branches...))
}

func (Form) CanDrop(_ *run.Run, s *run.Step) bool { return isBoundary(s) }

func (Form) CheckMapping(r *run.Run, m *run.Mapping) *wire.Error {
	for s := range r.Steps(1) {
		if tokensAt(s) != nil && movedTokens(r, s, m) == nil {
			const format = "a token waits at %q, on an edge that version %d does not have"
			return wire.Errorf(wire.Conflict, format, r.Node(s).ID, m.Version)
		}
	}
	return nil
}

// movedTokens puts the tokens that wait at a gateway on its counterpart's edges, or returns nil if it cannot.
func movedTokens(r *run.Run, s *run.Step, m *run.Mapping) []int {
	old := r.Node(s)
	next := m.Nodes[old]
	if next == nil || next.Join != old.Join {
		return nil
	}
	moved := make([]int, len(next.In))
	for position, count := range tokensAt(s) {
		from := m.Nodes[old.In[position].From]
		at := slices.IndexFunc(next.In, func(edge *plan.Edge) bool { return edge.From == from })
		if at >= 0 {
			moved[at] += count
		} else if count > 0 {
			return nil
		}
	}
	return moved
}

func (Form) Leave(r *run.Run, m *run.Mapping) {
	for s := range r.Steps(1) {
		if tokensAt(s) != nil {
			gateways.Edit(r.Edit(s.Index)).Tokens = movedTokens(r, s, m)
		}
	}
}

// Arrive attaches the boundaries that the new version adds.
func (Form) Arrive(r *run.Run, m *run.Mapping) {
	kept := m.Kept()
	for _, s := range r.AllLive() {
		if !s.State.Open() || !s.Has(record.Begun) {
			continue
		}
		for _, boundary := range r.Node(s).Boundaries {
			if !kept.Has(boundary) {
				attach(r, r.Edit(s.Index), boundary, 0)
			}
		}
	}
}
