package native

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/vm/runtime"
)

// Positions in text count characters, as len does. Those of expr count bytes, and can cut a character in two.

// slice is value[from:to], where a bound that was left out is nil.
func slice(m *meter, args []any) (any, error) {
	value, from, to := args[0], args[1], args[2]
	if value == nil {
		return nil, nil
	}
	text, isText := value.(string)
	if isText {
		value = []rune(text)
	}
	if from == nil {
		from = 0
	}
	if to == nil {
		to = runtime.Len(value)
	}
	value = runtime.Slice(value, from, to)
	if isText {
		value = string(value.([]rune))
	}
	return value, m.spend(len(text) / bytesPerUnit)
}

func position(find func(text, part string) int) function {
	return func(m *meter, args []any) (any, error) {
		text, isText := args[0].(string)
		part, isPart := args[len(args)-1].(string)
		if !isText || !isPart || len(args) != 2 {
			return nil, errTwoStrings
		}
		at := find(text, part)
		if at > 0 {
			at = utf8.RuneCountInString(text[:at])
		}
		return at, m.spend(len(text) / bytesPerUnit)
	}
}

var (
	indexOf, lastIndexOf = position(strings.Index), position(strings.LastIndex)

	errTwoStrings = errors.New("indexOf and lastIndexOf take two strings; for a list, use findIndex")
)
