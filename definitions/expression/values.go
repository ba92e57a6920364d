package expression

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/segmentio/encoding/json"
)

const (
	// MaxAssembled limits a value that Braid builds from others, in bytes of JSON.
	MaxAssembled = 32 << 20
	// MaxDepth limits the nesting of a value.
	MaxDepth = 100
)

// Encode writes a value as JSON with sorted keys, so that equal values give equal bytes.
func Encode(value any) ([]byte, error) {
	room := MaxAssembled
	if err := weigh(value, &room, 0); err != nil {
		return nil, err
	}
	return json.Append(make([]byte, 0, MaxAssembled-room), value, json.SortMapKeys|json.TrustRawMessage)
}

var (
	errTooLarge = fmt.Errorf("the value is larger than %d MiB", MaxAssembled>>20)
	errTooDeep  = fmt.Errorf("the value is nested more than %d levels deep", MaxDepth)
)

// weigh takes a value's approximate size from room. Shared parts count each time, as they would in JSON.
func weigh(value any, room *int, depth int) error {
	// Braid wraps users' values in a few levels of its own.
	if depth > 2*MaxDepth {
		return errTooDeep
	}
	*room -= 2
	switch v := value.(type) {
	case string:
		*room -= len(v)
	case json.RawMessage:
		*room -= len(v)
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return errors.New("the result is not a finite number; was something divided by zero?")
		}
	case []int:
		*room -= 2 * len(v)
	case []string:
		for _, text := range v {
			*room -= len(text) + 2
		}
	case []any:
		for _, element := range v {
			if err := weigh(element, room, depth+1); err != nil {
				return err
			}
		}
	case map[string]any:
		for key, member := range v {
			*room -= len(key)
			if err := weigh(member, room, depth+1); err != nil {
				return err
			}
		}
	}
	if *room < 0 {
		return errTooLarge
	}
	return nil
}

func checkJSON(data []byte) error {
	if !stdjson.Valid(data) {
		return fmt.Errorf("%s is not JSON", Describe(string(data)))
	}
	return CheckDepth(data)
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
