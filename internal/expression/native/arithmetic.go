package native

import (
	"encoding/json"
	"errors"
	"math"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/braidflow/braid/internal/jsonvalue"
)

// These take the place of expr's own, which wrap integers or pass them through floats.

var errOverflow = errors.New("the result does not fit a 64-bit integer")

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

// divide gives an integer where the division leaves nothing over.
func divide(m *meter, args []any) (any, error) {
	switch a, b, ok := integers(args); {
	case ok && b == -1:
		return negate(m, args)
	case ok && b != 0 && a%b == 0:
		return a / b, nil
	}
	return runtime.Divide(args[0], args[1]), nil
}

func sum(add function) function {
	return func(m *meter, args []any) (any, error) {
		list, err := jsonvalue.List(args[0])
		var total any = 0
		for i := 0; i < len(list) && err == nil; i++ {
			total, err = add(m, []any{total, list[i]})
		}
		return total, errors.Join(err, m.spend(len(list)))
	}
}

func negate(_ *meter, args []any) (any, error) {
	if args[0] == math.MinInt {
		return nil, errOverflow
	}
	return runtime.Negate(args[0]), nil
}

func abs(_ *meter, args []any) (any, error) {
	if args[0] == math.MinInt {
		return nil, errOverflow
	}
	return builtin.Abs(args[0]), nil
}

func toInteger(m *meter, args []any) (any, error) {
	switch n := args[0].(type) {
	case float64:
		if !(n >= math.MinInt && n < math.MaxInt) {
			return nil, errOverflow
		}
	case json.Number:
		return nil, errOverflow
	case string:
		if err := m.spend(len(n) / bytesPerUnit); err != nil {
			return nil, err
		}
	}
	return builtin.Int(args[0]), nil
}

// rounding gives an integer where the result fits one, so that it can be an index or a remainder's operand.
func rounding(round func(any) any) function {
	return func(m *meter, args []any) (any, error) {
		if _, whole := args[0].(int); whole {
			return args[0], nil
		}
		rounded := round(args[0])
		if whole, err := toInteger(m, []any{rounded}); err == nil {
			return whole, nil
		}
		return rounded, nil
	}
}
