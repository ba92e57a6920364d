package definitions

import (
	"fmt"

	"github.com/braidflow/braid/definitions/expression"
)

// A Table is the rules of a decide node.
type Table struct {
	// Hit is "first", "unique" or "collect".
	Hit   string
	Rules []Rule
}

// A Rule gives Then if When holds, or if there is no When.
type Rule struct{ When, Then expression.Expr }

// Eval returns the result of the matching rule, or null; for "collect", the list of all results.
func (t *Table) Eval(scope expression.Scope) (any, error) {
	results := []any{}
	var matched int
	for i, rule := range t.Rules {
		holds, err := expression.Holds(rule.When, scope)
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
		if !holds {
			continue
		}
		if t.Hit == "unique" && matched > 0 {
			return nil, fmt.Errorf("rules %d and %d both match, but the hit policy is unique", matched, i+1)
		}
		result, err := rule.Then.Eval(scope)
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
		if t.Hit == "first" {
			return result, nil
		}
		results, matched = append(results, result), i+1
	}
	switch {
	case t.Hit == "collect":
		return results, nil
	case matched > 0:
		return results[0], nil
	}
	return nil, nil
}
