package native

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr/builtin"

	"github.com/braidflow/braid/internal/jsonvalue"
)

// These round and convert the numbers of version 2.

var (
	roundNearest = roundingTo(apd.RoundHalfUp)
	roundDown    = roundingTo(apd.RoundFloor)
	roundUp      = roundingTo(apd.RoundCeiling)
	roundToZero  = roundingTo(apd.RoundDown)
)

// roundingTo makes a function of a number and, if it is not 0, the number of places to keep after the point.
func roundingTo(rounder apd.Rounder) function {
	return func(m *meter, args []any) (any, error) {
		if _, whole := args[0].(int); whole && len(args) == 1 {
			return args[0], nil
		}
		places, err := placesOf(args[1:])
		if err != nil {
			return nil, err
		}
		x, err := m.decimal(args[0])
		if err != nil {
			return nil, err
		}
		return fromDecimal(roundAt(x, places, rounder))
	}
}

func placesOf(args []any) (int32, error) {
	if len(args) == 0 {
		return 0, nil
	}
	places, ok := args[0].(int)
	if !ok || len(args) > 1 || places < -precision || places > precision {
		return 0, fmt.Errorf("rounding takes a number, and a count of places from -%d to %[1]d", precision)
	}
	return int32(places), nil
}

// roundAt does without the library's Quantize, which makes zero of what is far below the last place, even upwards.
func roundAt(x *apd.Decimal, places int32, rounder apd.Rounder) *apd.Decimal {
	var kept, dropped apd.Decimal
	x.Exponent += places
	x.Modf(&kept, &dropped)
	dropped.Abs(&dropped)
	if !dropped.IsZero() && rounder.ShouldAddOne(&kept.Coeff, x.Negative, dropped.Cmp(apd.New(5, -1))) {
		kept.Coeff.Add(&kept.Coeff, apd.NewBigInt(1))
	}
	kept.Exponent -= places
	return &kept
}

func truncate(m *meter, args []any) (any, error) {
	if !isNumber(args[0]) {
		return toInteger(m, args)
	}
	whole, err := roundToZero(m, args[:1])
	if _, fits := whole.(int); err == nil && !fits {
		return nil, errOverflow
	}
	return whole, err
}

// toNumber is float, which here loses no digit.
func toNumber(m *meter, args []any) (any, error) {
	number := args[0]
	if text, isText := number.(string); isText {
		x, err := m.decimal(json.Number(text))
		if err != nil {
			return nil, fmt.Errorf("%s is not a number", jsonvalue.Describe(text))
		}
		number, _ = fromDecimal(x) // it is in range
	}
	if !isNumber(number) {
		return nil, fmt.Errorf("%s is not a number", jsonvalue.Describe(number))
	}
	if fraction, ok := asFloat(number); ok {
		return fraction, nil
	}
	return number, nil
}

func typeOf(m *meter, args []any) (any, error) {
	long, isLong := args[0].(json.Number)
	switch {
	case !isLong:
		return builtin.Type(args[0]), nil
	case strings.ContainsAny(string(long), ".eE"):
		return "float", m.spend(len(long) / bytesPerUnit)
	}
	return "int", m.spend(len(long) / bytesPerUnit)
}
