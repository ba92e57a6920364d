package expression

import (
	"bytes"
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
)

// Decode reads JSON into the values that expressions work on. Integers become int and
// fractions float64; a number that neither can hold stays a json.Number, so it passes through whole.
func Decode(data []byte) (any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	decoder := stdjson.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	return withNumbers(value), nil
}

func withNumbers(value any) any {
	switch v := value.(type) {
	case stdjson.Number:
		return Number(string(v))
	case []any:
		for i := range v {
			v[i] = withNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withNumbers(v[key])
		}
	}
	return value
}

// Number converts a JSON number as Decode does.
func Number(text string) any {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	const float64Digits = 17
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	digits := len(strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0"))
	if f, err := strconv.ParseFloat(text, 64); err == nil && digits <= float64Digits && strings.ContainsAny(text, ".eE") {
		return f
	}
	return stdjson.Number(text)
}

// Encode writes a value as JSON with sorted keys, so that equal values give equal bytes.
func Encode(value any) ([]byte, error) {
	room := MaxAssembled
	if err := weigh(value, &room, 0); err != nil {
		return nil, err
	}
	return json.Append(nil, value, json.SortMapKeys)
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

// CheckDepth refuses valid JSON that is nested deeper than MaxDepth.
func CheckDepth(data []byte) error {
	if len(data) < 2*MaxDepth {
		return nil
	}
	for tokens := json.NewTokenizer(data); tokens.Next(); {
		if tokens.Depth > MaxDepth {
			return errTooDeep
		}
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
