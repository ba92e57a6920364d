package native

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/cockroachdb/apd/v3"

	"github.com/braidflow/braid/internal/jsonvalue"
)

// In version 2 a number is the decimal that JSON would show. It is held as jsonvalue.Decode holds it:
// as an int, as the float64 whose shortest form it is, or else as a json.Number.

const (
	// precision is the number of significant digits in a result.
	precision = 38
	// guardDigits are added for a quotient. The next step rounds them away, so that 10 / 3 * 3 is 10.
	guardDigits = 2
	// maxDigits limits the length of an operand, and its power of ten.
	maxDigits = 1000
	// decimalCost is the work of reading one short operand and computing with it.
	decimalCost = 2
)

var (
	results   = apd.BaseContext.WithPrecision(precision)
	quotients = apd.BaseContext.WithPrecision(precision + guardDigits)

	errOutOfRange = fmt.Errorf("a number is out of range, with over %d digits on one side of its point", maxDigits)
	errTooPrecise = fmt.Errorf("the result is a whole number of more than %d digits", precision)
	errByZero     = errors.New("cannot divide by zero")
)

func isNumber(value any) bool {
	switch value.(type) {
	case int, float64, json.Number:
		return true
	}
	return false
}

func areNumbers(args []any) bool { return isNumber(args[0]) && isNumber(args[1]) }

// decimal reads an operand, and charges for it.
func (m *meter) decimal(value any) (*apd.Decimal, error) {
	d := new(apd.Decimal)
	var err error
	switch n := value.(type) {
	case int:
		d.SetInt64(int64(n))
	case float64:
		_, err = d.SetFloat64(n)
	case json.Number:
		if len(n) > 2*maxDigits {
			return nil, errOutOfRange
		}
		_, _, err = d.SetString(string(n))
	default:
		return nil, fmt.Errorf("expected a number, not %s", jsonvalue.Describe(value))
	}
	if err != nil || !inRange(d) {
		return nil, errOutOfRange
	}
	const digitsPerUnit = 8
	span := int(d.NumDigits()) + int(max(d.Exponent, -d.Exponent))
	return d, m.spend(decimalCost + span/digitsPerUnit)
}

func (m *meter) decimals(a, b any) (x, y *apd.Decimal, err error) {
	x, err = m.decimal(a)
	if err != nil {
		return nil, nil, err
	}
	y, err = m.decimal(b)
	return x, y, err
}

func inRange(d *apd.Decimal) bool {
	return d.Form == apd.Finite && d.Exponent >= -maxDigits && d.NumDigits()+int64(d.Exponent) <= maxDigits
}

// fromDecimal gives an integer where the result is one, so that it can be an index.
func fromDecimal(d *apd.Decimal) (any, error) {
	d.Reduce(d)
	switch {
	case !inRange(d):
		return nil, errOutOfRange
	case d.IsZero():
		return 0, nil
	case d.Exponent > precision || d.Exponent < -2*precision:
		return jsonvalue.Number(d.Text('e')), nil
	}
	return jsonvalue.Number(d.Text('f')), nil
}

func isWhole(d *apd.Decimal) bool {
	var fraction apd.Decimal
	d.Modf(nil, &fraction)
	return fraction.IsZero()
}

// compareNumbers needs no decimals where floats hold both numbers.
func (m *meter) compareNumbers(a, b any) (int, error) {
	if x, ok := asFloat(a); ok {
		if y, ok := asFloat(b); ok {
			return cmp.Compare(x, y), nil
		}
	}
	x, y, err := m.decimals(a, b)
	if err != nil {
		return 0, err
	}
	return x.Cmp(y), nil
}

// asFloat reports whether a float stands for the number.
func asFloat(number any) (float64, bool) {
	const exactIntegers = 1 << 53
	switch n := number.(type) {
	case int:
		return float64(n), -exactIntegers < n && n < exactIntegers
	case float64:
		return n, !math.IsNaN(n)
	}
	return 0, false
}
