// Package jsonvalue reads, writes and converts users' values, with no digit lost and within limits.
package jsonvalue

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/segmentio/encoding/json"
)

const (
	// MaxAssembled limits a value that Braid builds from others, in bytes of JSON.
	MaxAssembled = 32 << 20
	// MaxDepth limits the nesting of a value.
	MaxDepth = 100
	// Small is the size up to which a value is cheaper to copy or decode than to refer to.
	Small = 256
)

// Encode writes a value as JSON with sorted keys, so that equal values give equal bytes.
func Encode(value any) ([]byte, error) {
	room := MaxAssembled
	if err := Weigh(value, &room, 0); err != nil {
		return nil, err
	}
	return json.Append(make([]byte, 0, MaxAssembled-room), value, json.SortMapKeys|json.TrustRawMessage)
}

// Compact is Encode that writes null as nothing.
func Compact(value any) ([]byte, error) {
	if value == nil {
		return nil, nil
	}
	return Encode(value)
}

// IsNull reports whether JSON is null or absent.
func IsNull(data []byte) bool { return len(data) == 0 || string(data) == "null" }

// Exact writes a decoded value so that Decode gives the same types back: a whole float keeps its point.
func Exact(value any) []byte {
	data, err := json.Append(nil, withPoints(value), json.SortMapKeys)
	if err != nil {
		panic(err) // what was decoded can be encoded
	}
	return data
}

func withPoints(value any) any {
	switch v := value.(type) {
	case float64:
		text := strconv.FormatFloat(v, 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return json.Number(text)
	case []any:
		list := make([]any, len(v))
		for i, element := range v {
			list[i] = withPoints(element)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, member := range v {
			object[key] = withPoints(member)
		}
		return object
	}
	return value
}

var (
	// ErrTooLarge is the error of a value beyond MaxAssembled.
	ErrTooLarge = fmt.Errorf("the value is larger than %d MiB", MaxAssembled>>20)
	errTooDeep  = fmt.Errorf("the value is nested more than %d levels deep", MaxDepth)
)

// Weigh takes a value's approximate size from room. Shared parts count each time, as they would in JSON.
func Weigh(value any, room *int, depth int) error {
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
			if err := Weigh(element, room, depth+1); err != nil {
				return err
			}
		}
	case map[string]any:
		for key, member := range v {
			*room -= len(key)
			if err := Weigh(member, room, depth+1); err != nil {
				return err
			}
		}
	}
	if *room < 0 {
		return ErrTooLarge
	}
	return nil
}

// Check refuses text that is not JSON, or is nested too deep.
func Check(data []byte) error {
	if !stdjson.Valid(data) {
		return fmt.Errorf("%s is not JSON", Describe(string(data)))
	}
	return CheckDepth(data)
}
