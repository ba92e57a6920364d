package juel

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/braidflow/braid/internal/jsonvalue"
)

// A builtin is called with its subject and then its arguments.
type builtin struct {
	arguments int
	call      func(values []any) (any, error)
	// onNull is set for a method that answers for null, where any other gives null.
	onNull bool
}

const oneOrMore = -1

func (b builtin) takes(count int) bool {
	if b.arguments == oneOrMore {
		return count > 0
	}
	return count == b.arguments
}

var functionPrefixes = []string{"vars", "variables", "var"}

// functions are Flowable's, which take a variable that may be unset. One that is unset is not even unequal.
var functions = byAlias(map[string]builtin{
	"get":                 onValue(func(v any) any { return v }),
	"exists exist":        onValue(func(v any) any { return v != nil }),
	"isEmpty empty":       onValue(func(v any) any { return isEmpty(v) }),
	"isNotEmpty notEmpty": onValue(func(v any) any { return !isEmpty(v) }),
	"base64":              onText(func(text string) any { return base64.StdEncoding.EncodeToString([]byte(text)) }),
	"getOrDefault": {arguments: 1, call: func(v []any) (any, error) {
		if v[0] == nil {
			return v[1], nil
		}
		return v[0], nil
	}},
	"contains containsAll": {arguments: oneOrMore, call: func(v []any) (any, error) {
		return !slices.ContainsFunc(v[1:], func(part any) bool { return !contains(v[0], part) }), nil
	}},
	"containsAny": {arguments: oneOrMore, call: func(v []any) (any, error) {
		return slices.ContainsFunc(v[1:], func(part any) bool { return contains(v[0], part) }), nil
	}},
	"equals eq": {arguments: 1, call: func(v []any) (any, error) { return same(v[0], v[1]), nil }},
	"notEquals ne": {arguments: 1, call: func(v []any) (any, error) {
		return v[0] != nil && !same(v[0], v[1]), nil
	}},
	"lowerThan lessThan lt":                  operator("<"),
	"lowerThanOrEquals lessThanOrEquals lte": operator("<="),
	"greaterThan gt":                         operator(">"),
	"greaterThanOrEquals gte":                operator(">="),
})

// methods are those of Java's strings, collections and maps, and of JSON nodes.
var methods = byAlias(map[string]builtin{
	"size length": {arguments: 0, call: size},
	"isEmpty":     functions["isEmpty"],
	"equals":      functions["equals"],
	"contains containsKey has": {arguments: 1, call: func(v []any) (any, error) {
		return contains(v[0], v[1]), nil
	}},
	"get path prop":                         {arguments: 1, call: func(v []any) (any, error) { return member(v[0], v[1]) }},
	"compareTo":                             {arguments: 1, call: func(v []any) (any, error) { return compare(v[0], v[1]) }},
	"toString asText textValue stringValue": onText(func(text string) any { return text }),
	"toLowerCase":                           onText(func(text string) any { return strings.ToLower(text) }),
	"toUpperCase":                           onText(func(text string) any { return strings.ToUpper(text) }),
	"trim":                                  onText(func(text string) any { return strings.TrimSpace(text) }),
	"startsWith":                            onTexts(func(a, b string) any { return strings.HasPrefix(a, b) }),
	"endsWith":                              onTexts(func(a, b string) any { return strings.HasSuffix(a, b) }),
	"equalsIgnoreCase":                      onTexts(func(a, b string) any { return strings.EqualFold(a, b) }),
	"isBlank":                               onText(func(text string) any { return strings.TrimSpace(text) == "" }),
	"indexOf":                               {arguments: 1, call: indexOf},
	"substring":                             {arguments: oneOrMore, call: substring},
	"hasNonNull":                            {arguments: 1, call: hasNonNull},
	"isNull isMissingNode":                  isKind(func(v any) bool { return v == nil }),
	"isObject":                              isKind(is[map[string]any]),
	"isArray":                               isKind(is[[]any]),
	"isTextual isString":                    isKind(is[string]),
	"isBoolean":                             isKind(is[bool]),
	"isNumber":                              isKind(isNumber),
	"concat":                                operator("+="),
	"asBoolean booleanValue boolValue":      {arguments: 0, call: func(v []any) (any, error) { return toBoolean(v[0]) }},
	"asDouble doubleValue floatValue numberValue":  {arguments: 0, call: func(v []any) (any, error) { return toNumber(v[0]) }},
	"asInt asLong intValue longValue integerValue": {arguments: 0, call: truncate},
})

var makeList = builtin{call: func(values []any) (any, error) { return values, nil }}

func byAlias(table map[string]builtin) map[string]builtin {
	all := map[string]builtin{}
	for names, each := range table {
		for name := range strings.FieldsSeq(names) {
			all[name] = each
		}
	}
	return all
}

func onValue(fn func(any) any) builtin {
	return builtin{arguments: 0, call: func(v []any) (any, error) { return fn(v[0]), nil }}
}

// isKind is a test of a JSON node, which in Java is an object even if it stands for null.
func isKind(test func(any) bool) builtin {
	return builtin{call: func(v []any) (any, error) { return test(v[0]), nil }, onNull: true}
}

func onText(fn func(string) any) builtin { return onValue(func(v any) any { return fn(toText(v)) }) }

func onTexts(fn func(a, b string) any) builtin {
	return builtin{arguments: 1, call: func(v []any) (any, error) { return fn(toText(v[0]), toText(v[1])), nil }}
}

func operator(symbol string) builtin {
	return builtin{arguments: 1, call: func(v []any) (any, error) { return operate(symbol, v[0], v[1]) }}
}

func size(values []any) (any, error) {
	switch v := values[0].(type) {
	case string:
		return len(utf16.Encode([]rune(v))), nil
	case []any:
		return len(v), nil
	case map[string]any:
		return len(v), nil
	}
	return nil, fmt.Errorf("%s has no size", jsonvalue.Describe(values[0]))
}

func hasNonNull(values []any) (any, error) {
	value, err := member(values[0], values[1])
	return value != nil, err
}

func indexOf(values []any) (any, error) {
	if list, ok := values[0].([]any); ok {
		return slices.IndexFunc(list, func(element any) bool { return same(element, values[1]) }), nil
	}
	before, _, found := strings.Cut(toText(values[0]), toText(values[1]))
	if !found {
		return -1, nil
	}
	return size([]any{before})
}

func substring(values []any) (any, error) {
	units := utf16.Encode([]rune(toText(values[0])))
	bounds := append(slices.Clone(values[1:]), len(units))
	from, fromOK := bounds[0].(int)
	to, toOK := bounds[1].(int)
	if !fromOK || !toOK || len(values) > 3 || from < 0 || from > to || to > len(units) {
		return nil, fmt.Errorf("a string of length %d has no substring from %s to %s",
			len(units), toText(bounds[0]), toText(bounds[1]))
	}
	return string(utf16.Decode(units[from:to])), nil
}

func truncate(values []any) (any, error) {
	number, err := toNumber(values[0])
	fraction, ok := number.(float64)
	switch {
	case !ok:
		return number, err
	case fraction >= 1<<63 || fraction < -1<<63:
		return nil, fmt.Errorf("%v does not fit a 64-bit integer", fraction)
	}
	return int(fraction), nil
}

func isEmpty(value any) bool {
	count, _ := size([]any{value})
	return value == nil || count == 0
}

// same is Java's equals: unlike "==", it converts only between numbers.
func same(a, b any) bool {
	if isNumber(a) != isNumber(b) || is[string](a) != is[string](b) {
		return false
	}
	holds, err := equal(a, b)
	return holds && err == nil
}

func contains(whole, part any) bool {
	switch v := whole.(type) {
	case string:
		return strings.Contains(v, toText(part))
	case []any:
		return slices.ContainsFunc(v, func(element any) bool { return same(element, part) })
	case map[string]any:
		_, ok := v[toText(part)]
		return ok
	}
	return false
}
