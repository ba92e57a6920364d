package expression

import (
	"fmt"
	"regexp"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
)

// Users cannot write the names that begin with "$", since a flow may use only the names that it knows.
const meterName = "$meter"

type function func(m *meter, args []any) (any, error)

// replacements take the place of expr's functions and operators of the same names.
var replacements = map[string]function{
	"+": add, "-": subtract, "*": multiply, "matches": matches,
	"sum": sum, "abs": abs, "int": toInteger,
	"round": rounding(builtin.Round), "floor": rounding(builtin.Floor), "ceil": rounding(builtin.Ceil),
	"replace": replace, "join": join, "uniq": uniq, "date": date, "string": toText, "toJSON": toJSON, "fromJSON": fromJSON,
	"keys":    byKey(func(key string, _ any) any { return key }),
	"values":  byKey(func(_ string, value any) any { return value }),
	"toPairs": byKey(func(key string, value any) any { return []any{key, value} }),
}

var helpers = map[string]function{
	"negate": negate, "object": toObject,
	"whole": weighWhole, "text": weighText, "pass": weighPass, "search": weighSearch, "cutset": weighCutset, "zone": weighZone,
}

var compileOptions = func() []expr.Option {
	options := []expr.Option{
		expr.Patch(visitor(guard)),
		expr.Optimize(false), // the optimizer would fold constants past the guards
	}
	for _, functions := range []map[string]function{replacements, helpers} {
		for name, fn := range functions {
			options = append(options, expr.Function("$"+name, func(args ...any) (any, error) {
				if len(args) < 2 {
					return nil, fmt.Errorf("%s needs an argument", name)
				}
				return fn(args[0].(*meter), args[1:])
			}))
		}
	}
	return options
}()

func call(name string, args ...ast.Node) ast.Node {
	return &ast.CallNode{
		Callee:    &ast.IdentifierNode{Value: "$" + name},
		Arguments: append([]ast.Node{&ast.IdentifierNode{Value: meterName}}, args...),
	}
}

// guard rewrites a program so that it is metered, keeps integers whole, and gives the same result on every machine.
func guard(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if n.Value == "null" {
			ast.Patch(node, &ast.NilNode{})
		}
	case *ast.PredicateNode:
		n.Node = call("pass", n.Node)
	case *ast.SliceNode:
		n.Node = call("text", n.Node)
	case *ast.MemberNode:
		if name, fixed := n.Property.(*ast.StringNode); !fixed {
			n.Property = call("text", n.Property)
		} else if n.Method && name.Value == "Local" {
			n.Property = call("zone", name)
		}
	case *ast.CallNode:
		weighEach("whole", n.Arguments)
	case *ast.UnaryNode:
		if n.Operator == "-" {
			ast.Patch(node, call("negate", n.Node))
		}
	case *ast.BinaryNode:
		guardOperator(node, n)
	case *ast.BuiltinNode:
		guardBuiltin(node, n)
	}
}

func guardOperator(node *ast.Node, n *ast.BinaryNode) {
	switch n.Operator {
	case "matches":
		// A fixed pattern that does not compile is left for expr to refuse now.
		if fixed, ok := n.Right.(*ast.StringNode); ok {
			if _, err := regexp.Compile(fixed.Value); err != nil {
				return
			}
		}
		fallthrough
	case "+", "-", "*":
		ast.Patch(node, call(n.Operator, n.Left, n.Right))
	case "==", "!=":
		n.Right = call("whole", n.Right)
	case "in":
		n.Left, n.Right = call("text", n.Left), call("search", n.Right)
	case "contains":
		n.Left = call("text", n.Left)
	case "<", "<=", ">", ">=", "startsWith", "endsWith":
		n.Right = call("text", n.Right)
	}
}

func guardBuiltin(node *ast.Node, n *ast.BuiltinNode) {
	args := n.Arguments
	if n.Name == "sum" && len(args) == 2 {
		args = []ast.Node{&ast.BuiltinNode{Name: "map", Arguments: args}}
	}
	switch {
	case n.Name == "timezone" && len(args) == 1, n.Name == "date" && len(args) == 3:
		args[len(args)-1] = call("zone", args[len(args)-1])
	case n.Name == "trim" && len(args) == 2:
		args[1] = call("cutset", args[1])
	}
	if replacements[n.Name] != nil {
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
