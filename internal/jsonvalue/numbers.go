package jsonvalue

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
)

// Number converts a JSON number as Decode does.
func Number(text string) any { return latest.number(text) }

func (r Reader) number(text string) any {
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
		return json.Number(text)
	}
	f, err := strconv.ParseFloat(text, 64)
	if err == nil && (holds(f, text) || r.rounds(f, text)) {
		return f
	}
	return json.Number(text)
}

// holds reports whether a float is written with the digits that it was read from.
func holds(f float64, text string) bool {
	const alwaysHeld, smallestNormal = 15, 0x1p-1022
	if len(text) <= alwaysHeld && math.Abs(f) >= smallestNormal {
		return true
	}
	return digits(text) == digits(strconv.FormatFloat(f, 'e', -1, 64))
}

// rounds reports whether a float stands in for a number that it does not hold, as it may in the first edition.
func (r Reader) rounds(f float64, text string) bool {
	const float64Digits, exactIntegers = 17, 1 << 53
	return r == Reader(plan.FirstEdition) && math.Abs(f) < exactIntegers && len(digits(text)) <= float64Digits
}

// digits returns the significant digits of a number.
func digits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
