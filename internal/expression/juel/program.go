// Package juel compiles the ${…} and #{…} of BPMN files: the part of Java's Expression Language that
// works on data. It has no loops. Its identifiers are the members of the scope's "vars".
package juel

import (
	"fmt"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// MaxDepth limits the nesting of one expression.
const MaxDepth = 100

// The same text can be read for three things.
var (
	// Language gives an expression's value.
	Language = plan.Language{Name: "juel", Version: 1}
	// ConditionLanguage requires that to be true or false.
	ConditionLanguage = plan.Language{Name: "juel-condition", Version: 1}
	// ArgumentsLanguage gives the list of a call's arguments, without the execution.
	ArgumentsLanguage = plan.Language{Name: "juel-arguments", Version: 1}
)

// A program is one expression, without its braces.
type program struct {
	source string
	root   node
}

// Compile makes a program of code that this package has written.
func Compile(code *plan.Expr) (language.Program, error) {
	p, _, err := parse(code.Text + "}")
	switch {
	case err != nil:
		return nil, err
	case code.Language == ConditionLanguage:
		return language.Func(p.condition), nil
	case code.Language == ArgumentsLanguage:
		return language.Func(p.arguments), nil
	}
	return language.Func(p.value), nil
}

func (p *program) code(in plan.Language) *plan.Expr {
	return &plan.Expr{Op: plan.Code, Language: in, Text: p.source}
}

func (p *program) eval(n node, scope language.Scope) (any, error) {
	m := &machine{scope: scope, left: language.MaxCost}
	result, err := n.eval(m)
	scope.Spend(language.MaxCost - max(m.left, 0))
	if err != nil {
		return nil, fmt.Errorf("${%.200s}: %w", p.source, err)
	}
	return result, nil
}

func (p *program) value(scope language.Scope) (any, error) { return p.eval(p.root, scope) }

func (p *program) condition(scope language.Scope) (any, error) {
	switch result, err := p.value(scope); {
	case err != nil:
		return nil, err
	case result == true, result == "true":
		return true, nil
	case result == false, result == "false":
		return false, nil
	default:
		return nil, fmt.Errorf("${%.200s} must be true or false, not %s", p.source, jsonvalue.Describe(result))
	}
}

func (p *program) arguments(scope language.Scope) (any, error) {
	results := []any{}
	for _, argument := range p.root.(*method).arguments {
		if argument == execution {
			continue
		}
		result, err := p.eval(argument, scope)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}
