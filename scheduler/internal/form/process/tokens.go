package process

import (
	"fmt"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

func tokensAt(s *run.Step) []int { return gateways.Of(s).Tokens }

func sendToken(r *run.Run, scope *run.Step, edge *plan.Edge) {
	s := r.Upcoming(scope, edge.To)
	if edge.To.Join == plan.JoinEach {
		r.Ready(s)
		return
	}
	join := gateways.Edit(s)
	if join.Tokens == nil {
		join.Tokens = make([]int, len(edge.To.In))
	}
	join.Tokens[edge.Position]++
	if !slices.Contains(join.Tokens, 0) {
		fireJoin(r, scope, s)
	}
}

// fireJoin takes one token from each edge that has one. The rest wait for the next activation.
func fireJoin(r *run.Run, scope, s *run.Step) {
	tokens := tokensAt(s)
	gateways.Edit(s).Tokens = nil
	r.Ready(s)
	for position := range tokens {
		tokens[position] = max(tokens[position]-1, 0)
	}
	leaveTokens(r, scope, r.Node(s), tokens)
}

func leaveTokens(r *run.Run, scope *run.Step, join *plan.Node, tokens []int) {
	if slices.ContainsFunc(tokens, func(count int) bool { return count > 0 }) {
		gateways.Edit(r.Upcoming(scope, join)).Tokens = tokens
	}
}

// fireInclusiveJoins fires those for which no further token can come.
func fireInclusiveJoins(r *run.Run, scope *run.Step) {
	var parent *plan.Node
	if scope.Index != 0 {
		parent = r.Node(scope)
	}
	for _, join := range r.Plan.InclusiveJoins {
		if join.Parent != parent {
			continue
		}
		if s := r.PeekLatest(scope, join); isJoining(s) && !awaitsToken(r, scope, join, tokensAt(s)) {
			fireJoin(r, scope, r.Edit(s.Index))
		}
	}
}

func isJoining(s *run.Step) bool { return s.State == record.Pending && tokensAt(s) != nil }

// awaitsToken follows BPMN's rule: a join waits for a token that can reach one of its empty edges and none of its filled ones.
func awaitsToken(r *run.Run, scope *run.Step, join *plan.Node, tokens []int) bool {
	return slices.ContainsFunc(r.Members(scope), func(node *plan.Node) bool {
		if node.Host != nil && node.In == nil || !holdsToken(r, scope, node) {
			return false
		}
		reachesEmpty := func(edge *plan.Edge) bool { return tokens[edge.Position] == 0 && edge.Feeding.Has(node) }
		reachesFilled := func(edge *plan.Edge) bool { return tokens[edge.Position] > 0 && edge.Upstream.Has(node) }
		return slices.ContainsFunc(join.In, reachesEmpty) && !slices.ContainsFunc(join.In, reachesFilled)
	})
}

func holdsToken(r *run.Run, scope *run.Step, node *plan.Node) bool {
	return r.LiveCount(scope, node) > 0 || tokensAt(r.PeekLatest(scope, node)) != nil
}

func everyNode(*plan.Node) bool { return true }

// clearTokens stops the steps of some of a scope's nodes, and empties their gateways.
func clearTokens(r *run.Run, scope *run.Step, concerns func(*plan.Node) bool) {
	for _, s := range r.Live(scope) {
		if concerns(r.Node(s)) {
			r.Abandon(r.Edit(s.Index), record.Cancelled)
		}
	}
	for _, node := range r.Members(scope) {
		if s := r.PeekLatest(scope, node); tokensAt(s) != nil && concerns(node) {
			gateways.Edit(r.Edit(s.Index)).Tokens = nil
		}
	}
}

func (Form) Stuck(r *run.Run, scope *run.Step) string {
	for _, node := range r.Members(scope) {
		if isJoining(r.PeekLatest(scope, node)) {
			return fmt.Sprintf("the gateway %q waits for a token that cannot come", node.ID)
		}
	}
	return ""
}

func (Form) Awaited(_ *run.Run, node *plan.Node, s *run.Step) (ids []string, coming bool) {
	tokens := tokensAt(s)
	for position, count := range tokens {
		if count == 0 {
			ids = append(ids, node.In[position].From.ID)
		}
	}
	return ids, tokens != nil
}

func (f Form) Describe(r *run.Run, node *plan.Node, s *run.Step, view *wire.Node) {
	awaited, _ := f.Awaited(r, node, s)
	view.Remaining = len(awaited)
}
