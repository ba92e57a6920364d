package native

import (
	"cmp"
	"errors"
	"slices"

	"github.com/braidflow/braid/internal/jsonvalue"
)

// These are the functions of version 2 that compare or add up many values.

// gather lists arguments, with the elements of arrays at any depth in place of them.
func gather(m *meter, args []any) ([]any, error) {
	if _, err := weighWhole(m, []any{args}); err != nil {
		return nil, err
	}
	all := appendFlat(nil, args)
	return all, m.spend(len(all))
}

func appendFlat(all, values []any) []any {
	for _, value := range values {
		if isList(value) {
			list, _ := jsonvalue.List(value)
			all = appendFlat(all, list)
		} else {
			all = append(all, value)
		}
	}
	return all
}

// extreme makes min with a sign of -1, and max with 1.
func extreme(sign int) function {
	return func(m *meter, args []any) (any, error) {
		values, err := gather(m, args)
		if err != nil || values == nil {
			return nil, err
		}
		best := values[0]
		for _, value := range values[1:] {
			order, err := m.compare(value, best)
			if err != nil {
				return nil, err
			}
			if order == sign {
				best = value
			}
		}
		return best, nil
	}
}

func mean(m *meter, args []any) (any, error) {
	values, err := gather(m, args)
	if err != nil || values == nil {
		return 0, err
	}
	total, err := sum(addExactly)(m, []any{values})
	if err != nil {
		return nil, err
	}
	return quotient(m, []any{total, len(values)})
}

func median(m *meter, args []any) (any, error) {
	values, err := gather(m, args)
	if err != nil || values == nil {
		return 0, err
	}
	if err := m.sort(values, itself, nil); err != nil {
		return nil, err
	}
	return mean(m, values[(len(values)-1)/2:len(values)/2+1])
}

func itself(value any) any { return value }

func sortValues(m *meter, args []any) (any, error) {
	_, errList := requireList(m, []any{args[0], "sort"})
	_, errWeight := weighWhole(m, args)
	if err := cmp.Or(errList, errWeight); err != nil {
		return nil, err
	}
	list, _ := jsonvalue.List(args[0])
	sorted := slices.Clone(list)
	return sorted, m.sort(sorted, itself, args[1:])
}

// sortPairs is sortBy, once each element has been paired with its key.
func sortPairs(m *meter, args []any) (any, error) {
	pairs := args[0].([]any)
	err := m.sort(pairs, func(pair any) any { return pair.([]any)[0] }, args[1:])
	for i, pair := range pairs {
		pairs[i] = pair.([]any)[1]
	}
	return pairs, err
}

// sort keeps the order of elements with equal keys.
func (m *meter) sort(list []any, key func(any) any, direction []any) error {
	sign := 1
	switch {
	case len(direction) == 1 && direction[0] == "desc":
		sign = -1
	case len(direction) == 1 && direction[0] == "asc", len(direction) == 0:
	default:
		return errors.New(`the order of a sort is "asc" or "desc"`)
	}
	err := m.spend(len(list))
	slices.SortStableFunc(list, func(a, b any) (order int) {
		if err == nil {
			order, err = m.compare(key(a), key(b))
		}
		return sign * order
	})
	return err
}
