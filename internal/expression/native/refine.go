package native

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"github.com/braidflow/braid/internal/jsonvalue"
)

// refine is rewrite with the changes that version 2 adds.
func (d *dialect) refine(node *ast.Node, source string) {
	switch n := (*node).(type) {
	case *ast.FloatNode:
		keepDigits(node, source)
		return
	case *ast.SliceNode:
		approximateEach(&n.From, &n.To)
	case *ast.BinaryNode:
		if n.Operator == ".." {
			approximateEach(&n.Left, &n.Right)
		}
	case *ast.MemberNode:
		if inner, ok := n.Node.(*ast.CallNode); ok && n.Method && isPlainResult(inner) {
			// Weekday().String() needs the weekday itself.
			n.Node = inner.Arguments[0]
		}
		if _, fixed := n.Property.(*ast.StringNode); !fixed {
			approximateEach(&n.Property)
		}
	case *ast.CallNode:
		if _, isMethod := n.Callee.(*ast.MemberNode); isMethod {
			d.rewrite(node)
			ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: plainResultName}, Arguments: []ast.Node{n}})
		}
		return
	case *ast.BuiltinNode:
		refineBuiltin(n)
	}
	d.rewrite(node)
}

// keepDigits has a literal read from its text, if the parser's float has lost some of it.
func keepDigits(node *ast.Node, source string) {
	at := (*node).Location()
	text := strings.ReplaceAll(string([]rune(source)[at.From:at.To]), "_", "")
	if _, isLong := jsonvalue.Number(text).(json.Number); isLong {
		ast.Patch(node, call("float", &ast.StringNode{Value: text}))
	}
}

func refineBuiltin(n *ast.BuiltinNode) {
	if len(n.Arguments) == 0 {
		return
	}
	if index, known := builtin.Index[n.Name]; known && builtin.Builtins[index].Predicate {
		n.Arguments[0] = call("list", n.Arguments[0], &ast.StringNode{Value: n.Name})
	}
	switch n.Name {
	case "take", "repeat", "get", "log2":
		approximateEach(&n.Arguments[len(n.Arguments)-1])
	case "sortBy":
		if key, ok := n.Arguments[1].(*ast.PredicateNode); ok {
			pair := &ast.PredicateNode{Node: &ast.ArrayNode{Nodes: []ast.Node{key.Node, &ast.PointerNode{}}}}
			pairs := &ast.BuiltinNode{Name: "map", Arguments: []ast.Node{n.Arguments[0], pair}}
			n.Arguments = append([]ast.Node{pairs}, n.Arguments[2:]...)
		}
	}
}

func approximateEach(nodes ...*ast.Node) {
	for _, node := range nodes {
		if _, isInteger := (*node).(*ast.IntegerNode); !isInteger && *node != nil {
			*node = call("approximate", *node)
		}
	}
}

// approximate is for the places where expr itself reads a number, such as an index.
func approximate(m *meter, args []any) (any, error) {
	long, isLong := args[0].(json.Number)
	if !isLong {
		return args[0], nil
	}
	if err := m.spend(len(long) / bytesPerUnit); err != nil {
		return nil, err
	}
	nearest, err := long.Float64()
	if err != nil {
		return nil, errOutOfRange
	}
	return nearest, nil
}

// requireList is given a function's first argument, and its name.
func requireList(_ *meter, args []any) (any, error) {
	switch {
	case isList(args[0]):
		return args[0], nil
	case args[0] == nil:
		return nil, fmt.Errorf(`%s needs an array, not null; add "?? []" to one that may be missing`, args[1])
	}
	return nil, fmt.Errorf("%s needs an array, not %s", args[1], jsonvalue.Describe(args[0]))
}

// plainResult takes no meter: "?." may jump out of its argument, and would leave the meter on the stack.
const plainResultName = "$result"

func isPlainResult(n *ast.CallNode) bool {
	name, ok := n.Callee.(*ast.IdentifierNode)
	return ok && name.Value == plainResultName
}

// plainResult makes an integer of what a method of a time or a duration counts.
func plainResult(args ...any) (any, error) {
	switch count := args[0].(type) {
	case time.Weekday:
		return int(count), nil
	case time.Month:
		return int(count), nil
	case int64:
		return int(count), nil
	}
	return args[0], nil
}
