package definitions

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/braidflow/braid/definitions/expression"
)

// FieldTypes lists the types that a field can have.
var FieldTypes = []string{"string", "integer", "number", "boolean", "array", "object"}

// A Field is one typed input of a flow or a form. An empty Type takes any value.
type Field struct {
	Name, Type, Description string
	Required                bool
	Default                 any
	Enum                    []any
}

// Fields describe an object. Keys that they do not name pass through.
type Fields []Field

// Apply fills in defaults and converts what converts without loss. Its error names every bad field.
func (fields Fields) Apply(value any) (map[string]any, error) {
	given, ok := value.(map[string]any)
	if !ok && value != nil {
		return nil, fmt.Errorf("expected an object, not %s", expression.Describe(value))
	}
	object := make(map[string]any, len(given))
	maps.Copy(object, given)
	var faults []string
	for _, field := range fields {
		var err error
		switch member := object[field.Name]; {
		case member != nil:
			object[field.Name], err = field.Convert(member)
		case field.Default != nil:
			object[field.Name] = field.Default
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

// Convert gives a value the field's type, if that loses nothing.
func (f Field) Convert(value any) (any, error) {
	converted, ok := Convert(value, f.Type)
	if !ok {
		return nil, fmt.Errorf("must be of type %s, not %s", f.Type, expression.Describe(value))
	}
	if f.Enum != nil && !slices.ContainsFunc(f.Enum, func(option any) bool { return reflect.DeepEqual(option, converted) }) {
		return nil, fmt.Errorf("must be one of %v, not %s", f.Enum, expression.Describe(value))
	}
	return converted, nil
}

// Convert gives a decoded value one of FieldTypes, and reports whether that was possible without loss.
func Convert(value any, fieldType string) (any, bool) {
	text, isText := value.(string)
	switch fieldType {
	case "string":
		switch value.(type) {
		case int, float64, json.Number, bool:
			text, err := expression.Text(value)
			return text, err == nil
		}
		return value, isText
	case "integer", "number":
		// "007" and " 7" are not JSON numbers: converting them would lose their spelling.
		if isText && json.Valid([]byte(text)) && strings.Trim(text, "0123456789+-.eE") == "" {
			value = expression.Number(text)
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
