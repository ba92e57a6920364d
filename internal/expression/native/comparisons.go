package native

import (
	"cmp"
	"maps"
	"slices"

	"github.com/expr-lang/expr/vm/runtime"

	"github.com/braidflow/braid/internal/jsonvalue"
)

// In version 2 numbers compare by value, however they are written and wherever they stand.

func equality(want bool) function {
	return func(m *meter, args []any) (any, error) {
		if a, b, ok := integers(args); ok {
			return (a == b) == want, nil
		}
		if _, err := weighWhole(m, args[1:]); err != nil {
			return nil, err
		}
		same, err := m.equal(args[0], args[1])
		return same == want, err
	}
}

// equal takes no longer than weighing b, which the caller has done.
func (m *meter) equal(a, b any) (bool, error) {
	switch y := b.(type) {
	case map[string]any:
		x, ok := a.(map[string]any)
		if !ok || len(x) != len(y) {
			return false, nil
		}
		return m.equalMembers(x, y)
	case []any, []int, []string:
		return m.equalElements(a, b)
	}
	if !isNumber(a) || !isNumber(b) {
		return runtime.Equal(a, b), nil
	}
	order, err := m.compareNumbers(a, b)
	return order == 0, err
}

// equalMembers goes in the order of the keys, so that it costs the same every time.
func (m *meter) equalMembers(x, y map[string]any) (bool, error) {
	if err := m.spend(len(y)); err != nil {
		return false, err
	}
	for _, key := range slices.Sorted(maps.Keys(y)) {
		member, has := x[key]
		if !has {
			return false, nil
		}
		if same, err := m.equal(member, y[key]); !same || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (m *meter) equalElements(a, b any) (bool, error) {
	if !isList(a) || runtime.Len(a) != runtime.Len(b) {
		return false, nil
	}
	x, _ := jsonvalue.List(a)
	y, _ := jsonvalue.List(b)
	for i := range y {
		if same, err := m.equal(x[i], y[i]); !same || err != nil {
			return false, err
		}
	}
	return true, nil
}

func isList(value any) bool {
	switch value.(type) {
	case []any, []int, []string:
		return true
	}
	return false
}

func isIn(m *meter, args []any) (any, error) {
	_, errText := weighText(m, args)
	_, errSearch := weighSearch(m, args[1:])
	if err := cmp.Or(errText, errSearch); err != nil {
		return nil, err
	}
	if !isList(args[1]) {
		return runtime.In(args[0], args[1]), nil
	}
	list, _ := jsonvalue.List(args[1])
	for _, element := range list {
		if same, err := m.equal(args[0], element); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

// ordering makes an operator of one of expr's, which it applies to the sign of a comparison of numbers.
func ordering(holds func(a, b any) bool) function {
	return func(m *meter, args []any) (any, error) {
		if _, _, ok := integers(args); ok {
			return holds(args[0], args[1]), nil
		}
		if !areNumbers(args) {
			_, err := weighText(m, args[1:])
			return err == nil && holds(args[0], args[1]), err
		}
		order, err := m.compareNumbers(args[0], args[1])
		return holds(order, 0), err
	}
}

// compare orders two numbers, strings, times or durations.
func (m *meter) compare(a, b any) (int, error) {
	switch {
	case isNumber(a) && isNumber(b):
		return m.compareNumbers(a, b)
	case runtime.Less(a, b):
		return -1, nil
	case runtime.Less(b, a):
		return 1, nil
	}
	return 0, nil
}
