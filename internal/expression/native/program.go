// Package native is the language of the ${…} in flow files: that of expr-lang, metered, and with exact numbers.
package native

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// Code returns an expression, without its ${}, as a plan of an edition holds it.
func Code(edition plan.Edition, source string) *plan.Expr {
	if edition == plan.FirstEdition {
		return &plan.Expr{Op: plan.Code, Language: Version1, Text: source}
	}
	return &plan.Expr{Op: plan.Code, Language: Version2, Text: source}
}

// A Use is a name that an expression reads: Root alone, or Root.Member.
type Use struct{ Root, Member string }

// A Program is one compiled expression.
type Program struct {
	Uses []Use
	// Path is set when the program only selects a field, which needs no machine.
	Path []string

	dialect *dialect
	source  *plan.Expr
	code    *vm.Program
}

// Compile parses code.
func Compile(code *plan.Expr) (*Program, error) {
	d := dialects[code.Language]
	source := code.Text
	if len(source) > language.MaxLength {
		return nil, fmt.Errorf("the expression is longer than %d bytes", language.MaxLength)
	}
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, d.plain(err)
	}
	if err := checkCalls(&tree.Node); err != nil {
		return nil, err
	}
	program := &Program{dialect: d, source: code, Uses: findUses(&tree.Node), Path: fieldPath(tree.Node)}
	if program.Path == nil {
		program.code, err = expr.Compile(source, d.compileOptions(source)...)
	}
	return program, d.plain(err)
}

// Edition is the one in which the program's values are to be decoded.
func (p *Program) Edition() plan.Edition { return p.dialect.edition }

// Eval runs the program.
func (p *Program) Eval(scope language.Scope) (any, error) {
	value, err := p.run(scope)
	if err != nil {
		return nil, fmt.Errorf("${%s}: %w", p.source.Text, p.dialect.plain(err))
	}
	return value, nil
}

func (p *Program) run(scope language.Scope) (any, error) {
	env, err := p.environment(scope)
	if err != nil {
		return nil, err
	}
	if p.code != nil {
		m := &meter{left: language.MaxCost}
		defer func() { scope.Spend(language.MaxCost - max(m.left, 0)) }()
		env[meterName] = m
		return (&vm.VM{MemoryBudget: language.MaxCost}).Run(p.code, env)
	}
	var value any = env
	for i, field := range p.Path {
		object, ok := value.(map[string]any)
		if !ok {
			return nil, fmt.Errorf("%s is %s, which has no field %q", p.Path[i-1], jsonvalue.Describe(value), field)
		}
		value = object[field]
	}
	return value, nil
}

// environment loads only what the program names, so that its cost does not follow the size of the run.
func (p *Program) environment(scope language.Scope) (map[string]any, error) {
	env := make(map[string]any, len(p.Uses)+1)
	for _, use := range p.Uses {
		if !ByNode(use.Root) {
			env[use.Root] = scope.Value(use.Root)
			if err, unreadable := env[use.Root].(error); unreadable {
				return nil, fmt.Errorf("%s: %w", use.Root, err)
			}
			continue
		}
		members, ok := env[use.Root].(map[string]any)
		if !ok {
			members = map[string]any{}
			env[use.Root] = members
		}
		ids := p.source.Visible
		if use.Member != "" {
			ids = []string{use.Member}
		}
		for _, id := range ids {
			members[id] = scope.Member(use.Root, id)
			if err, unreadable := members[id].(error); unreadable {
				return nil, fmt.Errorf("%s.%s: %w", use.Root, id, err)
			}
		}
	}
	return env, nil
}

// ByNode reports whether the members of a root are node ids.
func ByNode(root string) bool { return root == "nodes" || root == "errors" }

func fieldPath(node ast.Node) []string {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if n.Value != "null" {
			return []string{n.Value}
		}
	case *ast.MemberNode:
		if field, ok := n.Property.(*ast.StringNode); ok {
			if path := fieldPath(n.Node); path != nil {
				return append(path, field.Value)
			}
		}
	}
	return nil
}

type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

func checkCalls(root *ast.Node) (err error) {
	ast.Walk(root, visitor(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.BuiltinNode:
			if n.Name == "now" {
				err = errors.New("expressions cannot read the clock; " +
					"pass the time in the input, as a trigger can with trigger.time")
			}
		case *ast.CallNode:
			if name, ok := n.Callee.(*ast.IdentifierNode); ok {
				err = fmt.Errorf("there is no function %q", name.Value)
			}
		}
	}))
	return err
}

func findUses(root *ast.Node) []Use {
	var names []*ast.IdentifierNode
	members := map[ast.Node]string{}
	local := map[string]bool{"null": true}
	ast.Walk(root, visitor(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.IdentifierNode:
			names = append(names, n)
		case *ast.VariableDeclaratorNode:
			local[n.Name] = true
		case *ast.MemberNode:
			if field, ok := n.Property.(*ast.StringNode); ok {
				members[n.Node] = field.Value
			}
		}
	}))
	var uses []Use
	for _, name := range names {
		if use := (Use{name.Value, members[name]}); !local[use.Root] && !slices.Contains(uses, use) {
			uses = append(uses, use)
		}
	}
	return uses
}
