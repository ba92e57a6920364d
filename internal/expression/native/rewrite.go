package native

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
)

// Users cannot write the names that begin with "$", since a flow may use only the names that it knows.
const meterName = "$meter"

func call(name string, args ...ast.Node) ast.Node {
	return &ast.CallNode{
		Callee:    &ast.IdentifierNode{Value: "$" + name},
		Arguments: append([]ast.Node{&ast.IdentifierNode{Value: meterName}}, args...),
	}
}

// rewrite changes a program so that it is metered, keeps integers whole, and gives the same result on every machine.
func (d *dialect) rewrite(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if n.Value == "null" {
			ast.Patch(node, &ast.NilNode{})
		}
	case *ast.PredicateNode:
		n.Node = call("pass", n.Node)
	case *ast.SliceNode:
		ast.Patch(node, call("slice", n.Node, cmp.Or[ast.Node](n.From, &ast.NilNode{}), cmp.Or[ast.Node](n.To, &ast.NilNode{})))
	case *ast.ConditionalNode:
		n.Cond = asCondition(n.Cond)
	case *ast.MemberNode:
		if name, fixed := n.Property.(*ast.StringNode); !fixed {
			n.Property = call("text", n.Property)
		} else if n.Method && name.Value == "Local" {
			n.Property = call("zone", name)
		}
	case *ast.CallNode:
		weighEach("whole", n.Arguments)
	case *ast.UnaryNode:
		switch n.Operator {
		case "-":
			ast.Patch(node, call("negate", n.Node))
		case "!", "not":
			n.Node = asCondition(n.Node)
		}
	case *ast.BinaryNode:
		d.rewriteOperator(node, n)
	case *ast.BuiltinNode:
		d.rewriteBuiltin(node, n)
	}
}

// asCondition lets null count as false. A literal is left for expr to refuse now.
func asCondition(node ast.Node) ast.Node {
	switch node.(type) {
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.ArrayNode, *ast.MapNode:
		return node
	}
	return call("truth", node)
}

// selectors are the functions whose second argument is a condition.
var selectors = []string{"all", "any", "none", "one", "filter", "count", "find", "findIndex", "findLast", "findLastIndex"}

func (d *dialect) rewriteOperator(node *ast.Node, n *ast.BinaryNode) {
	if fixed, ok := n.Right.(*ast.StringNode); ok && n.Operator == "matches" {
		// A fixed pattern that does not compile is left for expr to refuse now.
		if _, err := regexp.Compile(fixed.Value); err != nil {
			return
		}
	}
	if d.replacements[n.Operator] != nil {
		ast.Patch(node, call(n.Operator, n.Left, n.Right))
		return
	}
	switch n.Operator {
	case "&&", "||", "and", "or":
		n.Left, n.Right = asCondition(n.Left), asCondition(n.Right)
	case "==", "!=":
		n.Right = call("whole", n.Right)
	case "in":
		n.Left = call("text", n.Left)
		n.Right = call("search", n.Right)
	case "contains":
		n.Left = call("text", n.Left)
	case "<", "<=", ">", ">=", "startsWith", "endsWith":
		n.Right = call("text", n.Right)
	}
}

func (d *dialect) rewriteBuiltin(node *ast.Node, n *ast.BuiltinNode) {
	args := n.Arguments
	if n.Name == "sum" && len(args) == 2 {
		args = []ast.Node{&ast.BuiltinNode{Name: "map", Arguments: args}}
	}
	switch {
	case n.Name == "timezone" && len(args) == 1, n.Name == "date" && len(args) == 3:
		args[len(args)-1] = call("zone", args[len(args)-1])
	case n.Name == "trim" && len(args) == 2:
		args[1] = call("cutset", args[1])
	case slices.Contains(selectors, n.Name) && len(args) == 2:
		if predicate, ok := args[1].(*ast.PredicateNode); ok {
			predicate.Node = asCondition(predicate.Node)
		}
	}
	if d.replacements[n.Name] != nil {
		ast.Patch(node, call(n.Name, args...))
		return
	}
	switch n.Name {
	case "len", "type", "first", "last", "get", "take":
		weighEach("text", args)
	default:
		if index, known := builtin.Index[n.Name]; known && !builtin.Builtins[index].Predicate {
			weighEach("whole", args)
		}
	}
	if n.Name == "groupBy" || n.Name == "fromPairs" {
		ast.Patch(node, call("object", n))
	}
}

func weighEach(how string, args []ast.Node) {
	for i, arg := range args {
		args[i] = call(how, arg)
	}
}
