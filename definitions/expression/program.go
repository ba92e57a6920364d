// Package expression compiles and evaluates the ${…} of a flow. Evaluation is
// deterministic and bounded, because the scheduler replays it.
package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// MaxLength limits the source of one expression, in bytes.
const MaxLength = 16 << 10

// A Scope supplies what an expression can name. Callers do not change the values.
type Scope interface {
	// Value returns input, run, item and the like, or nil.
	Value(name string) any
	// Member returns nodes.ID or errors.ID, or nil.
	Member(root, id string) any
}

// An Expr gives a value in a scope.
type Expr interface {
	Eval(Scope) (any, error)
}

// Func makes an Expr of a function.
type Func func(Scope) (any, error)

// Eval calls f.
func (f Func) Eval(scope Scope) (any, error) { return f(scope) }

// A Constant is an Expr with a fixed value.
type Constant struct{ Value any }

// Eval returns the value.
func (c Constant) Eval(Scope) (any, error) { return c.Value, nil }

// Holds evaluates a condition. No condition holds; null does not; any other non-boolean is an error.
func Holds(condition Expr, scope Scope) (bool, error) {
	if condition == nil {
		return true, nil
	}
	value, err := condition.Eval(scope)
	if err != nil {
		return false, err
	}
	return truth(value)
}

func truth(value any) (bool, error) {
	holds, isBool := value.(bool)
	if !isBool && value != nil {
		return false, fmt.Errorf("a condition must be true or false, not %s", Describe(value))
	}
	return holds, nil
}

// EvalText evaluates an expression to text. No expression gives the empty string.
func EvalText(e Expr, scope Scope) (string, error) {
	if e == nil {
		return "", nil
	}
	value, err := e.Eval(scope)
	if err != nil {
		return "", err
	}
	return Text(value)
}

// A Use is a name that an expression reads: Root alone, or Root.Member.
type Use struct{ Root, Member string }

// A Program is one compiled expression.
type Program struct {
	Source string
	Uses   []Use
	// Visible lists the ids that a bare "nodes" or "errors" stands for.
	Visible []string

	path []string // set when the program only selects a field, which needs no machine
	code *vm.Program
}

// Compile parses an expression, without its ${}.
func Compile(source string) (*Program, error) {
	if len(source) > MaxLength {
		return nil, fmt.Errorf("the expression is longer than %d bytes", MaxLength)
	}
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, plain(err)
	}
	if err := checkCalls(&tree.Node); err != nil {
		return nil, err
	}
	program := &Program{Source: source, Uses: findUses(&tree.Node), path: fieldPath(tree.Node)}
	if program.path == nil {
		program.code, err = expr.Compile(source, compileOptions...)
	}
	return program, plain(err)
}

// Eval runs the program.
func (p *Program) Eval(scope Scope) (any, error) {
	value, err := p.run(p.environment(scope))
	if err != nil {
		return nil, fmt.Errorf("${%s}: %w", p.Source, plain(err))
	}
	return value, nil
}

func (p *Program) run(env map[string]any) (any, error) {
	if p.code != nil {
		env[meterName] = &meter{left: MaxCost}
		return (&vm.VM{MemoryBudget: MaxCost}).Run(p.code, env)
	}
	var value any = env
	for i, field := range p.path {
		object, ok := value.(map[string]any)
		if !ok {
			return nil, fmt.Errorf("%s is %s, which has no field %q", p.path[i-1], Describe(value), field)
		}
		value = object[field]
	}
	return value, nil
}

// environment loads only what the program names, so that its cost does not follow the size of the run.
func (p *Program) environment(scope Scope) map[string]any {
	env := make(map[string]any, len(p.Uses)+1)
	for _, use := range p.Uses {
		if !ByNode(use.Root) {
			env[use.Root] = scope.Value(use.Root)
			continue
		}
		members, ok := env[use.Root].(map[string]any)
		if !ok {
			members = map[string]any{}
			env[use.Root] = members
		}
		ids := p.Visible
		if use.Member != "" {
			ids = []string{use.Member}
		}
		for _, id := range ids {
			members[id] = scope.Member(use.Root, id)
		}
	}
	return env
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
				err = errors.New("expressions cannot read the clock; pass the time in the input, as a trigger can with trigger.time")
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

var jsonWords = strings.NewReplacer("map[string]interface {}", "object", "[]interface {}", "array", "<nil>", "null", "float64", "number",
	"interface conversion: interface {} is", "a value is")

// plain drops the drawing of the source from expr's errors, and the names of Go's types.
func plain(err error) error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return errors.New(jsonWords.Replace(located.Message))
	}
	return err
}
