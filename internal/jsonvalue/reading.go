package jsonvalue

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// Truth reads the result of a condition. Null is false, and any other non-boolean an error.
func Truth(value any) (bool, error) {
	holds, isBool := value.(bool)
	if !isBool && value != nil {
		return false, fmt.Errorf("a condition must be true or false, not %s", Describe(value))
	}
	return holds, nil
}

// Merged returns a new object with the members of several. Later ones win.
func Merged(objects ...map[string]any) map[string]any {
	all := map[string]any{}
	for _, object := range objects {
		maps.Copy(all, object)
	}
	return all
}

// At returns what a dotted path leads to in an object, or nil.
func At(value any, path string) any {
	object, _ := value.(map[string]any)
	if member, ok := object[path]; ok {
		return member
	}
	if first, rest, nested := strings.Cut(path, "."); nested {
		return At(object[first], rest)
	}
	return nil
}

// Text writes a value into other text: a string as it is, null as nothing, anything else as JSON.
func Text(value any) (string, error) {
	switch v := value.(type) {
	case string:
		return v, nil
	case nil:
		return "", nil
	}
	data, err := Encode(value)
	if err != nil || data[0] != '"' {
		return string(data), err
	}
	var text string // a date, say
	err = json.Unmarshal(data, &text)
	return text, err
}

// Describe names a value for an error message.
func Describe(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case []any:
		return "an array"
	case map[string]any:
		return "an object"
	case string:
		return fmt.Sprintf("the string %.60q", v)
	}
	return fmt.Sprintf("%.60s", fmt.Sprint(value))
}

// List returns the elements of an array.
func List(value any) ([]any, error) {
	switch v := value.(type) {
	case []any:
		return v, nil
	case []int:
		return boxed(v), nil
	case []string:
		return boxed(v), nil
	}
	return nil, fmt.Errorf("expected an array, not %s", Describe(value))
}

func boxed[T any](elements []T) []any {
	list := make([]any, len(elements))
	for i, element := range elements {
		list[i] = element
	}
	return list
}
