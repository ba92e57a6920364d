package jsonvalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
)

// FieldTypes lists the types that a field can have.
var FieldTypes = []string{"string", "integer", "number", "boolean", "array", "object"}

// ApplyFields fills in an object's defaults, and converts what converts without loss.
// Keys that no field names pass through. Its error names every bad field.
func (r Reader) ApplyFields(fields []plan.Field, value any) (map[string]any, error) {
	given, ok := value.(map[string]any)
	if !ok && value != nil {
		return nil, fmt.Errorf("expected an object, not %s", Describe(value))
	}
	object := Merged(given)
	var faults []string
	for _, field := range fields {
		var err error
		switch member := object[field.Name]; {
		case member != nil:
			object[field.Name], err = r.ConvertField(field, member)
		case field.Default != nil:
			object[field.Name], err = Decode(field.Default)
		case field.Required:
			err = errors.New("is required")
		}
		if err != nil {
			faults = append(faults, fmt.Sprintf("%q %v", field.Name, err))
		}
	}
	if faults != nil {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	return object, nil
}

// ConvertField gives a value a field's type, if that loses nothing.
func (r Reader) ConvertField(field plan.Field, value any) (any, error) {
	converted, ok := r.Convert(value, field.Type)
	if !ok {
		return nil, fmt.Errorf("must be of type %s, not %s", field.Type, Describe(value))
	}
	var options []any
	for _, option := range field.Enum {
		options = append(options, MustDecode(option))
	}
	isChosen := func(option any) bool { return r.same(option, converted) }
	if options != nil && !slices.ContainsFunc(options, isChosen) {
		return nil, fmt.Errorf("must be one of %v, not %s", options, Describe(value))
	}
	return converted, nil
}

// same takes 1 and 1.0 for one value, except in the first edition.
func (r Reader) same(a, b any) bool {
	if r == Reader(plan.FirstEdition) {
		return reflect.DeepEqual(a, b)
	}
	x, errA := Encode(a)
	y, errB := Encode(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}

// DefaultOf returns a value as a field's default. Null is none.
func DefaultOf(value any) []byte {
	if value == nil {
		return nil
	}
	return Exact(value)
}

// Shown describes a form, or a flow's inputs, to a client.
func Shown(fields []plan.Field) []wire.Field {
	shown := make([]wire.Field, len(fields))
	for i, field := range fields {
		shown[i] = wire.Field(field)
	}
	return shown
}

// Convert gives a decoded value one of FieldTypes, and reports whether that was possible without loss.
func (r Reader) Convert(value any, fieldType string) (any, bool) {
	text, isText := value.(string)
	switch fieldType {
	case "string":
		switch value.(type) {
		case int, float64, json.Number, bool:
			text, err := Text(value)
			return text, err == nil
		}
		return value, isText
	case "integer", "number":
		// "007" and " 7" are not JSON numbers: converting them would lose their spelling.
		if isText && json.Valid([]byte(text)) && strings.Trim(text, "0123456789+-.eE") == "" {
			value = r.number(text)
		}
		return convertNumber(value, fieldType == "integer")
	case "boolean":
		if text == "true" || text == "false" {
			value, _ = strconv.ParseBool(text)
		}
		_, ok := value.(bool)
		return value, ok
	case "array":
		_, ok := value.([]any)
		return value, ok
	case "object":
		_, ok := value.(map[string]any)
		return value, ok
	}
	return value, true
}

func convertNumber(value any, whole bool) (any, bool) {
	const exactFloats = 1 << 53
	switch n := value.(type) {
	case int:
		return n, true
	case float64:
		if whole {
			return int(n), n == math.Trunc(n) && math.Abs(n) < exactFloats
		}
		return n, true
	case json.Number:
		return n, !whole || !strings.ContainsAny(string(n), ".eE")
	}
	return nil, false
}
