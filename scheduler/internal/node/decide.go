package node

import (
	"fmt"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/scheduler/internal/run"
)

func decide(r *run.Run, s *run.Step) error {
	result, err := consult(r.Node(s).Table, r.Scope(s))
	if err != nil {
		return err
	}
	output, err := jsonvalue.Compact(result)
	if err != nil {
		return err
	}
	r.Complete(s, output)
	return nil
}

// neverCached is for a table, since evaluating its parameters is all of its work.
func neverCached(*run.Run, *run.Step) (string, bool, error) { return "", false, nil }

func consult(table *plan.Table, scope expression.Scope) (any, error) {
	results := []any{}
	var matched int
	for i, rule := range table.Rules {
		holds, err := expression.Holds(rule.When, scope)
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
		if !holds {
			continue
		}
		if table.Hit == "unique" && matched > 0 {
			return nil, fmt.Errorf("rules %d and %d both match, but the hit policy is unique", matched, i+1)
		}
		result, err := expression.Eval(rule.Then, scope)
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
		if table.Hit == "first" {
			return result, nil
		}
		results = append(results, result)
		matched = i + 1
	}
	switch {
	case table.Hit == "collect":
		return results, nil
	case matched > 0:
		return results[0], nil
	}
	return nil, nil
}
