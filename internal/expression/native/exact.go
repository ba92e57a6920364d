package native

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/cockroachdb/apd/v3"
)

// These are the operators of version 2. Two integers, and whatever is no number, go the way of version 1.

var (
	addExactly      = exactly(results.Add, add)
	subtractExactly = exactly(results.Sub, subtract)
	multiplyExactly = scaling(exactly(results.Mul, multiply))
	divideExactly   = scaling(quotient)
)

type operation func(result, x, y *apd.Decimal) (apd.Condition, error)

func exactly(operate operation, otherwise function) function {
	return func(m *meter, args []any) (any, error) {
		if _, _, ok := integers(args); ok || !areNumbers(args) {
			return otherwise(m, args)
		}
		x, y, err := m.decimals(args[0], args[1])
		if err != nil {
			return nil, err
		}
		var result apd.Decimal
		condition, err := operate(&result, x, y)
		switch {
		case err != nil:
			return nil, errOutOfRange
		case condition.Inexact() && isWhole(x) && isWhole(y):
			return nil, errTooPrecise
		}
		return fromDecimal(&result)
	}
}

// scaling lets an operator take a duration and a number, which gives a duration, or two durations.
func scaling(operate function) function {
	return func(m *meter, args []any) (any, error) {
		a, first := args[0].(time.Duration)
		b, second := args[1].(time.Duration)
		switch {
		case first && second:
			return operate(m, []any{int(a), int(b)})
		case first && isNumber(args[1]):
			args = []any{int(a), args[1]}
		case second && isNumber(args[0]):
			args = []any{args[0], int(b)}
		default:
			return operate(m, args)
		}
		scaled, err := operate(m, args)
		if err != nil {
			return nil, err
		}
		scaled, err = truncate(m, []any{scaled})
		nanoseconds, _ := scaled.(int)
		return time.Duration(nanoseconds), err
	}
}

func quotient(m *meter, args []any) (any, error) {
	if a, b, ok := integers(args); ok && b != 0 && a%b == 0 || !areNumbers(args) {
		return divide(m, args)
	}
	return dividing(m, args, quotients.Quo)
}

func remainder(m *meter, args []any) (any, error) {
	if a, b, ok := integers(args); ok && b != 0 {
		return a % b, nil
	}
	return dividing(m, args, quotients.Rem)
}

func dividing(m *meter, args []any, operate operation) (any, error) {
	x, y, err := m.decimals(args[0], args[1])
	if err != nil {
		return nil, err
	}
	if y.IsZero() {
		return nil, errByZero
	}
	var result apd.Decimal
	if _, err := operate(&result, x, y); err != nil {
		return nil, errTooPrecise
	}
	const longDivision = 8
	if err := m.spend(longDivision); err != nil {
		return nil, err
	}
	return fromDecimal(&result)
}

func power(m *meter, args []any) (any, error) {
	x, y, err := m.decimals(args[0], args[1])
	if err != nil {
		return nil, err
	}
	const perDigit, logarithm = 60, 10_000
	cost := perDigit * int(x.NumDigits()+y.NumDigits()+int64(max(y.Exponent, 0)))
	switch {
	case y.IsZero():
		return 1, nil
	case x.IsZero() && y.Negative:
		return nil, errByZero
	case x.Negative && !isWhole(y):
		return nil, errors.New("a negative number has no fractional power")
	case !isWhole(y):
		cost += logarithm
	}
	if err := m.spend(cost); err != nil {
		return nil, err
	}
	// The library works to as many digits as the base has.
	var result apd.Decimal
	_, errBase := quotients.Round(x, x)
	_, errPower := results.Pow(&result, x, y)
	if errBase != nil || errPower != nil {
		return nil, errOutOfRange
	}
	return fromDecimal(&result)
}

var (
	negateExactly = signing((*apd.Decimal).Neg, negate)
	absExactly    = signing((*apd.Decimal).Abs, abs)
)

func signing(operate func(result, x *apd.Decimal) *apd.Decimal, otherwise function) function {
	return func(m *meter, args []any) (any, error) {
		switch n := args[0].(type) {
		case time.Duration:
			signed, err := otherwise(m, []any{int(n)})
			nanoseconds, _ := signed.(int)
			return time.Duration(nanoseconds), err
		case float64, json.Number:
			x, err := m.decimal(n)
			if err != nil {
				return nil, err
			}
			return fromDecimal(operate(x, x))
		}
		return otherwise(m, args)
	}
}
