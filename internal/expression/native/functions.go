package native

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/builtin"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// These take the place of expr's own, which are unbounded, follow the order of a Go map, or lose digits.

func replace(m *meter, args []any) (any, error) {
	if len(args) != 3 {
		return nil, errors.New("replace takes a string, the old text and the new text")
	}
	text := args[0].(string)
	old := args[1].(string)
	with := args[2].(string)
	if err := m.spend((len(text) + strings.Count(text, old)*len(with)) / bytesPerUnit); err != nil {
		return nil, err
	}
	return strings.ReplaceAll(text, old, with), nil
}

func join(m *meter, args []any) (any, error) {
	list, err := jsonvalue.List(args[0])
	var separator string
	if len(args) > 1 {
		separator = args[1].(string)
	}
	texts := make([]string, len(list))
	for i := 0; i < len(list) && err == nil; i++ {
		if texts[i], err = jsonvalue.Text(list[i]); err == nil {
			err = m.spend(1 + (len(texts[i])+len(separator))/bytesPerUnit)
		}
	}
	if err != nil {
		return nil, err
	}
	return strings.Join(texts, separator), nil
}

func uniq(m *meter, args []any) (any, error) {
	list, err := jsonvalue.List(args[0])
	if err != nil {
		return nil, err
	}
	kept := []any{}
	seen := map[string]bool{}
	for _, element := range list {
		data, err := m.encode(element)
		if err != nil {
			return nil, err
		}
		if !seen[data] {
			seen[data] = true
			kept = append(kept, element)
		}
	}
	return kept, nil
}

// date reads times in UTC or a zone that it is given, and not in the machine's.
func date(m *meter, args []any) (any, error) {
	if _, err := weighWhole(m, []any{args}); err != nil {
		return nil, err
	}
	var zone any = time.UTC
	if len(args) == 3 {
		var err error
		zone, err = timezone(m, args[2:])
		if err != nil {
			return nil, err
		}
		args = args[:2]
	}
	return builtin.Builtins[builtin.Index["date"]].Func(append([]any{zone}, args...)...)
}

// timezone never reads the host's zone files.
func timezone(_ *meter, args []any) (any, error) {
	if len(args) != 1 {
		return nil, errors.New("timezone takes the name of a zone")
	}
	return calendar.Zone(args[0].(string))
}

func toText(m *meter, args []any) (any, error) {
	if _, err := weighWhole(m, args); err != nil {
		return nil, err
	}
	return jsonvalue.Text(args[0])
}

func toJSON(m *meter, args []any) (any, error) { return m.encode(args[0]) }

func fromJSON(edition plan.Edition) function {
	return func(m *meter, args []any) (any, error) {
		data := []byte(args[0].(string))
		// A decoded value takes many times the room of its text.
		if err := errors.Join(m.spend(len(data)/2), jsonvalue.Check(data)); err != nil {
			return nil, err
		}
		return jsonvalue.Reader(edition).Decode(data)
	}
}

// toObject gives text keys to a map that groupBy or fromPairs made.
func toObject(m *meter, args []any) (any, error) {
	object := map[string]any{}
	made := reflect.ValueOf(args[0])
	var faults []string
	for key, value := range made.Seq2() {
		text, err := jsonvalue.Text(key.Interface())
		if _, taken := object[text]; taken || err != nil {
			faults = append(faults, text)
		}
		object[text] = value.Interface()
	}
	if faults != nil {
		return nil, fmt.Errorf("%.60q cannot be a key, or stands for two", slices.Min(faults))
	}
	return object, m.spend(len(object))
}

func byKey(pick func(key string, value any) any) function {
	return func(m *meter, args []any) (any, error) {
		object, ok := args[0].(map[string]any)
		if !ok {
			return nil, fmt.Errorf("expected an object, not %s", jsonvalue.Describe(args[0]))
		}
		picked := make([]any, 0, len(object))
		for _, key := range slices.Sorted(maps.Keys(object)) {
			picked = append(picked, pick(key, object[key]))
		}
		return picked, m.spend(len(picked))
	}
}
