package expression

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
)

// MaxCost limits the work of one evaluation: a unit is one pass of a loop, or 32 bytes handled.
const MaxCost = 2_000_000

const (
	meterName    = "$meter"
	bytesPerUnit = 32
)

var (
	errTooCostly = fmt.Errorf("the expression takes more than %d steps", MaxCost)
	errOverflow  = errors.New("the result does not fit a 64-bit integer")
)

// A meter is the step limit that expr lacks.
type meter struct{ left int }

func (m *meter) spend(units int) error {
	if m.left -= units; m.left < 0 {
		return errTooCostly
	}
	return nil
}

func metered(name string, fn func(m *meter, args []any) (any, error)) expr.Option {
	return expr.Function(name, func(args ...any) (any, error) { return fn(args[0].(*meter), args[1:]) })
}

var compileOptions = []expr.Option{
	expr.Patch(visitor(guard)),
	expr.Optimize(false), // the optimizer would fold constants past the guards
	expr.Timezone("UTC"),
	expr.DisableBuiltin("now"),
	metered("$step", func(m *meter, args []any) (any, error) { return args[0], m.spend(1) }),
	metered("$weigh", weighArgument),
	metered("$+", add),
	metered("$-", subtract),
	metered("$*", multiply),
	metered("$sum", sum),
	metered("$replace", replace),
	metered("$join", join),
	metered("$keys", byKey(func(key string, _ any) any { return key })),
	metered("$values", byKey(func(_ string, value any) any { return value })),
	metered("$toPairs", byKey(func(key string, value any) any { return []any{key, value} })),
}

// guard rewrites a program so that it is metered, refuses to wrap integers, and reads maps in order.
func guard(node *ast.Node) {
	call := func(name string, args ...ast.Node) ast.Node {
		return &ast.CallNode{
			Callee:    &ast.IdentifierNode{Value: name},
			Arguments: append([]ast.Node{&ast.IdentifierNode{Value: meterName}}, args...),
		}
	}
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if n.Value == "null" {
			ast.Patch(node, &ast.NilNode{})
		}
	case *ast.PredicateNode:
		n.Node = call("$step", n.Node)
	case *ast.BinaryNode:
		switch n.Operator {
		case "+", "-", "*":
			ast.Patch(node, call("$"+n.Operator, n.Left, n.Right))
		case "==", "!=", "in":
			n.Right = call("$weigh", n.Right)
		case "contains", "matches":
			n.Left = call("$weigh", n.Left)
		}
	case *ast.BuiltinNode:
		switch n.Name {
		case "sum":
			if len(n.Arguments) == 2 {
				n.Arguments = []ast.Node{&ast.BuiltinNode{Name: "map", Arguments: n.Arguments}}
			}
			ast.Patch(node, call("$sum", n.Arguments...))
		case "replace", "join", "keys", "values", "toPairs":
			ast.Patch(node, call("$"+n.Name, n.Arguments...))
		case "len", "type", "first", "last", "get", "take", "date":
		default:
			if len(n.Arguments) > 0 && !slices.ContainsFunc(n.Arguments, isPredicate) {
				n.Arguments[0] = call("$weigh", n.Arguments[0])
			}
		}
	}
}

func isPredicate(node ast.Node) bool {
	_, ok := node.(*ast.PredicateNode)
	return ok
}

func weighArgument(m *meter, args []any) (any, error) {
	room := m.left * bytesPerUnit
	err := weigh(args[0], &room, 0)
	if m.left = room / bytesPerUnit; errors.Is(err, errTooLarge) {
		err = errTooCostly
	}
	return args[0], err
}

func integers(args []any) (a, b int, ok bool) {
	a, first := args[0].(int)
	b, second := args[1].(int)
	return a, b, first && second
}

func add(m *meter, args []any) (any, error) {
	if a, b, ok := integers(args); ok && (a+b > a) != (b > 0) {
		return nil, errOverflow
	}
	result := runtime.Add(args[0], args[1])
	text, _ := result.(string)
	return result, m.spend(len(text) / bytesPerUnit)
}

func subtract(_ *meter, args []any) (any, error) {
	if a, b, ok := integers(args); ok && (a-b < a) != (b > 0) {
		return nil, errOverflow
	}
	return runtime.Subtract(args[0], args[1]), nil
}

func multiply(_ *meter, args []any) (any, error) {
	if a, b, ok := integers(args); ok && a != 0 && (a*b/a != b || a == -1 && b == math.MinInt) {
		return nil, errOverflow
	}
	return runtime.Multiply(args[0], args[1]), nil
}

func sum(m *meter, args []any) (any, error) {
	list, err := List(args[0])
	var total any = 0
	for i := 0; i < len(list) && err == nil; i++ {
		total, err = add(m, []any{total, list[i]})
	}
	return total, errors.Join(err, m.spend(len(list)))
}

func replace(m *meter, args []any) (any, error) {
	if len(args) != 3 {
		return nil, errors.New("replace takes a string, the old text and the new text")
	}
	text, old, with := args[0].(string), args[1].(string), args[2].(string)
	if err := m.spend((len(text) + strings.Count(text, old)*len(with)) / bytesPerUnit); err != nil {
		return nil, err
	}
	return strings.ReplaceAll(text, old, with), nil
}

func join(m *meter, args []any) (any, error) {
	list, err := List(args[0])
	var separator string
	if len(args) > 1 {
		separator = args[1].(string)
	}
	texts := make([]string, len(list))
	for i := 0; i < len(list) && err == nil; i++ {
		if texts[i], err = Text(list[i]); err == nil {
			err = m.spend(1 + (len(texts[i])+len(separator))/bytesPerUnit)
		}
	}
	if err != nil {
		return nil, err
	}
	return strings.Join(texts, separator), nil
}

func byKey(pick func(key string, value any) any) func(*meter, []any) (any, error) {
	return func(m *meter, args []any) (any, error) {
		object, ok := args[0].(map[string]any)
		if !ok {
			data, err := Encode(args[0]) // groupBy and fromPairs make maps of other types
			value, _ := Decode(data)
			if object, ok = value.(map[string]any); !ok || err != nil {
				return nil, fmt.Errorf("expected an object, not %s", Describe(args[0]))
			}
		}
		picked := make([]any, 0, len(object))
		for _, key := range slices.Sorted(maps.Keys(object)) {
			picked = append(picked, pick(key, object[key]))
		}
		return picked, m.spend(len(picked))
	}
}

// List returns the elements of an array.
func List(value any) ([]any, error) {
	switch v := value.(type) {
	case []any:
		return v, nil
	case []int:
		return boxed(v), nil
	case []string:
		return boxed(v), nil
	}
	return nil, fmt.Errorf("expected an array, not %s", Describe(value))
}

func boxed[T any](elements []T) []any {
	list := make([]any, len(elements))
	for i, element := range elements {
		list[i] = element
	}
	return list
}
