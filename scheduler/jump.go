package scheduler

import (
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// jump puts a scope where it would be had a token just reached a node. Branches that run beside the node go on.
func (r *run) jump(scope *step, node *definitions.Node) {
	r.dropMove("the run was sent to " + node.ID)
	if r.flow.Form == definitions.StateMachine {
		r.Body.Steer = ""
		r.clearTokens(scope, everyNode)
	} else {
		r.rearrange(scope, node)
	}
	s := r.upcoming(scope, node)
	s.Flags |= record.Fresh
	r.ready(s)
}

func (r *run) rearrange(scope *step, target *definitions.Node) {
	graph := withoutLoops(r.members(scope))
	following := graph.after(target)
	ahead, beside := definitions.Marks(following), graph.beside(target)
	// A boundary goes with its host, and a gateway that is ahead keeps what other branches have brought.
	held := map[*definitions.Node][]int{}
	for _, node := range following {
		held[node] = r.peekLatest(scope, node).More().Tokens
	}
	r.clearTokens(scope, func(node *definitions.Node) bool {
		onEvent := node.Standby || node.OnEvent && !r.preempted(scope)
		return ahead[node] || !beside[node] && node.Host == nil && !onEvent
	})
	for _, join := range following[1:] {
		tokens := make([]int, len(join.In))
		for slot, edge := range join.In {
			if ahead[edge.From] || join.Join == definitions.JoinEach {
				continue
			}
			if held[join] != nil && beside[edge.From] {
				tokens[slot] = held[join][slot]
			}
			// A branch that has ended, or was passed over, will not come again.
			if tokens[slot] == 0 && join.Join == definitions.JoinParallel &&
				!slices.ContainsFunc(graph.before(edge.From), func(node *definitions.Node) bool { return r.holdsToken(scope, node) }) {
				tokens[slot] = 1
			}
		}
		if slices.Max(append(tokens, 0)) > 0 {
			r.upcoming(scope, join).Edit().Tokens = tokens
		}
	}
}

// A forwardGraph is a scope's nodes without the edges that close its loops.
type forwardGraph struct {
	next, previous map[*definitions.Node][]*definitions.Node
}

func withoutLoops(members []*definitions.Node) forwardGraph {
	graph := forwardGraph{map[*definitions.Node][]*definitions.Node{}, map[*definitions.Node][]*definitions.Node{}}
	seen, onPath := map[*definitions.Node]bool{}, map[*definitions.Node]bool{}
	var visit func(node *definitions.Node)
	visit = func(node *definitions.Node) {
		seen[node], onPath[node] = true, true
		for _, next := range node.Successors() {
			if !onPath[next] {
				graph.next[node], graph.previous[next] = append(graph.next[node], next), append(graph.previous[next], node)
			}
			if !seen[next] {
				visit(next)
			}
		}
		onPath[node] = false
	}
	for _, node := range members {
		if node.In == nil && node.Host == nil {
			visit(node)
		}
	}
	return graph
}

func (g forwardGraph) after(nodes ...*definitions.Node) []*definitions.Node {
	return definitions.Reach(nodes, func(node *definitions.Node) []*definitions.Node { return g.next[node] })
}

func (g forwardGraph) before(node *definitions.Node) []*definitions.Node {
	return definitions.Reach([]*definitions.Node{node}, func(node *definitions.Node) []*definitions.Node { return g.previous[node] })
}

// beside marks the branches that a fork on the way to a node starts along with it.
func (g forwardGraph) beside(target *definitions.Node) map[*definitions.Node]bool {
	way := g.before(target)
	onWay := definitions.Marks(way)
	var branches []*definitions.Node
	for _, fork := range way[1:] {
		leftBy := g.next[fork][slices.IndexFunc(g.next[fork], func(next *definitions.Node) bool { return onWay[next] })]
		if leftBy.Spawns() && !slices.ContainsFunc(fork.Out, func(edge *definitions.Edge) bool { return onWay[edge.To] }) {
			branches = append(branches, fork)
		}
		for _, next := range g.next[fork] {
			if !onWay[next] && (next.Spawns() || next.Host == nil && leftBy.Host == nil && !fork.Exclusive) {
				branches = append(branches, next)
			}
		}
	}
	return definitions.Marks(g.after(branches...))
}
