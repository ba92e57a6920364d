package scheduler

import (
	"errors"
	"fmt"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// In state machines and BPMN a token travels only down the edges that are taken, and edges may cycle.

func (r *run) chooseEdges(s *step, node *definitions.Node) ([]*definitions.Edge, error) {
	if s.Has(record.Item) || len(node.Out) == 0 || r.flow.Form == definitions.DAG {
		return nil, nil
	}
	var chosen, defaults []*definitions.Edge
	for _, edge := range node.Out {
		if edge.Default {
			defaults = append(defaults, edge)
			continue
		}
		holds, err := expression.Holds(edge.When, r.scope(s))
		if err != nil {
			return nil, fmt.Errorf("the condition on the way to %q: %w", edge.To.ID, err)
		}
		if holds {
			if chosen = append(chosen, edge); node.Exclusive {
				break
			}
		}
	}
	switch {
	case chosen != nil:
		return chosen, nil
	case defaults != nil:
		return defaults, nil
	}
	return nil, errors.New("no outgoing condition holds, and there is no default")
}

// passOver ends a step whose node's condition is false. A BPMN token goes on from there.
func (r *run) passOver(s *step) {
	if r.flow.Form == definitions.BPMN {
		r.succeed(s, record.Bypassed, nil)
	} else {
		r.end(s, record.Skipped, nil)
	}
}

func (r *run) send(scope *step, edges []*definitions.Edge) {
	for _, edge := range edges {
		if edge.From.Standby {
			r.standbyFired(scope, edge.From)
		}
		s := r.upcoming(scope, edge.To)
		if edge.To.Join == definitions.JoinEach {
			r.ready(s)
			continue
		}
		if s.More().Tokens == nil {
			s.Edit().Tokens = make([]int, len(edge.To.In))
		}
		if s.Rare.Tokens[edge.Slot]++; !slices.Contains(s.Rare.Tokens, 0) {
			r.fireJoin(scope, s)
		}
	}
}

// fireJoin takes one token from each edge that has one. The rest wait for the next activation.
func (r *run) fireJoin(scope, s *step) {
	tokens := s.Rare.Tokens
	s.Rare.Tokens = nil
	r.ready(s)
	for slot := range tokens {
		tokens[slot] = max(tokens[slot]-1, 0)
	}
	if slices.Max(tokens) > 0 {
		r.upcoming(scope, r.node(s)).Edit().Tokens = tokens
	}
}

// fireInclusiveJoins fires those for which no further token can come.
func (r *run) fireInclusiveJoins(scope *step) {
	parent := r.node(scope)
	if scope.Index == 0 {
		parent = nil
	}
	for _, node := range r.flow.InclusiveJoins {
		if node.Parent != parent {
			continue
		}
		if s := r.peekLatest(scope, node); s.State == record.Pending && s.More().Tokens != nil && !r.awaitsToken(scope, node, s.Rare.Tokens) {
			r.fireJoin(scope, r.at(s.Index))
		}
	}
}

// awaitsToken follows BPMN's rule: a join waits for a token that can reach one of its empty edges and none of its filled ones.
func (r *run) awaitsToken(scope *step, join *definitions.Node, tokens []int) bool {
	return slices.ContainsFunc(r.members(scope), func(node *definitions.Node) bool {
		if node.Host != nil && node.In == nil || !r.holdsToken(scope, node) {
			return false
		}
		var reachesEmpty, reachesFilled bool
		for _, edge := range join.In {
			reachesEmpty = reachesEmpty || tokens[edge.Slot] == 0 && edge.Feeding[node.Index]
			reachesFilled = reachesFilled || tokens[edge.Slot] > 0 && edge.Upstream[node.Index]
		}
		return reachesEmpty && !reachesFilled
	})
}

func (r *run) holdsToken(scope *step, node *definitions.Node) bool {
	return r.peek(scope.Frame.Base+node.Place).Live > 0 || r.peekLatest(scope, node).More().Tokens != nil
}

func everyNode(*definitions.Node) bool { return true }

// clearTokens stops the steps of some of a scope's nodes, and empties their gateways.
func (r *run) clearTokens(scope *step, concerns func(*definitions.Node) bool) {
	for _, s := range r.live(scope) {
		if concerns(r.node(s)) {
			r.abandon(r.at(s.Index), record.Cancelled)
		}
	}
	for _, node := range r.members(scope) {
		if s := r.peekLatest(scope, node); s.More().Tokens != nil && concerns(node) {
			r.at(s.Index).Rare.Tokens = nil
		}
	}
}
