package juel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"github.com/braidflow/braid/internal/jsonvalue"
)

func toText(value any) string {
	text, err := jsonvalue.Text(value)
	if err != nil {
		return jsonvalue.Describe(value)
	}
	return text
}

func toBoolean(value any) (bool, error) {
	switch v := value.(type) {
	case nil:
		return false, nil
	case bool:
		return v, nil
	case string:
		return strings.EqualFold(v, "true"), nil
	}
	return false, fmt.Errorf("%s is not a boolean", jsonvalue.Describe(value))
}

// toNumber returns an int or a float64.
func toNumber(value any) (any, error) {
	switch v := value.(type) {
	case int, float64:
		return v, nil
	case nil:
		return 0, nil
	case json.Number:
		return toNumber(string(v))
	case string:
		if whole, err := strconv.Atoi(cmp.Or(v, "0")); err == nil {
			return whole, nil
		}
		if fraction, err := strconv.ParseFloat(v, 64); err == nil && strings.Trim(v, "0123456789+-.eE") == "" {
			return fraction, nil
		}
	}
	return nil, fmt.Errorf("%s is not a number", jsonvalue.Describe(value))
}

func toFloat(number any) float64 {
	if whole, ok := number.(int); ok {
		return float64(whole)
	}
	fraction, _ := number.(float64)
	return fraction
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func isNumber(value any) bool { return is[int](value) || is[float64](value) || is[json.Number](value) }

func operate(operator string, a, b any) (any, error) {
	switch operator {
	case "==", "!=":
		same, err := equal(a, b)
		return same == (operator == "=="), err
	case "<", "<=", ">", ">=":
		orEqual := len(operator) == 2
		if a == nil || b == nil {
			return orEqual && a == nil && b == nil, nil
		}
		order, err := compare(a, b)
		return order == 0 && orEqual || order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>', err
	case "+=":
		return toText(a) + toText(b), nil
	}
	return calculate(operator, a, b)
}

func equal(a, b any) (bool, error) {
	switch {
	case a == nil || b == nil:
		return a == nil && b == nil, nil
	case isNumber(a) || isNumber(b):
	case is[bool](a) || is[bool](b):
		x, errA := toBoolean(a)
		y, errB := toBoolean(b)
		return x == y, cmp.Or(errA, errB)
	case !is[string](a) && !is[string](b):
		return reflect.DeepEqual(a, b), nil
	}
	order, err := compare(a, b)
	return order == 0, err
}

func compare(a, b any) (int, error) {
	switch {
	case isNumber(a) || isNumber(b):
		x, errA := toNumber(a)
		y, errB := toNumber(b)
		if is[int](x) && is[int](y) {
			return cmp.Compare(x.(int), y.(int)), nil
		}
		return cmp.Compare(toFloat(x), toFloat(y)), cmp.Or(errA, errB)
	case is[string](a) || is[string](b) || is[bool](a) && is[bool](b):
		return strings.Compare(toText(a), toText(b)), nil
	}
	return 0, fmt.Errorf("%s and %s have no order", jsonvalue.Describe(a), jsonvalue.Describe(b))
}

func calculate(operator string, a, b any) (any, error) {
	a, errA := toNumber(a)
	b, errB := toNumber(b)
	if err := cmp.Or(errA, errB); err != nil {
		return nil, err
	}
	if is[int](a) && is[int](b) && operator != "/" {
		return calculateWhole(operator, big.NewInt(int64(a.(int))), big.NewInt(int64(b.(int))))
	}
	var result float64
	x := toFloat(a)
	y := toFloat(b)
	switch operator {
	case "+":
		result = x + y
	case "-":
		result = x - y
	case "*":
		result = x * y
	case "/":
		result = x / y
	default:
		result = math.Mod(x, y)
	}
	if math.IsNaN(result) {
		return nil, errors.New("the result is not a number; was zero divided by zero?")
	}
	return result, nil
}

func calculateWhole(operator string, x, y *big.Int) (any, error) {
	switch {
	case operator == "+":
		x.Add(x, y)
	case operator == "-":
		x.Sub(x, y)
	case operator == "*":
		x.Mul(x, y)
	case y.Sign() == 0:
		return nil, errors.New("division by zero")
	default:
		x.Rem(x, y)
	}
	if !x.IsInt64() {
		return nil, errors.New("the result does not fit a 64-bit integer")
	}
	return int(x.Int64()), nil
}

// member returns an object's field or a list's element, and null for one that is not there.
func member(of, key any) (any, error) {
	switch v := of.(type) {
	case map[string]any:
		return v[toText(key)], nil
	case []any:
		number, err := toNumber(key)
		if index := toFloat(number); err == nil && index >= 0 && index < float64(len(v)) {
			return v[int(index)], nil
		}
		return nil, err
	}
	return nil, fmt.Errorf("%s has no field %.40q", jsonvalue.Describe(of), toText(key))
}
