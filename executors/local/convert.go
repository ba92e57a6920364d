package local

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/secrets"
)

// decoderFor returns the way to read an In. Input that fits as it is costs one plain decoding.
func decoderFor[In any]() func(data []byte) (In, error) {
	target := reflect.TypeFor[In]()
	careful := losesSilently(target, map[reflect.Type]bool{})
	return func(data []byte) (In, error) {
		var direct, converted In
		if len(data) == 0 || !careful && decode(data, &direct) == nil {
			return direct, nil
		}
		fitted, err := convert(bytes.TrimSpace(data), target, "with")
		if err == nil {
			err = decode(fitted, &converted)
		}
		return converted, err
	}
}

func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// losesSilently reports whether encoding/json could round a number or cut a list short within a type.
func losesSilently(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || decodesItself(t) {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Float32, reflect.Float64, reflect.Array:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return losesSilently(t.Elem(), seen)
	case reflect.Struct:
		return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool {
			return f.IsExported() && losesSilently(f.Type, seen)
		})
	}
	return false
}

func decodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) ||
		pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// convert rewrites a value so that it decodes into t, or names the place where it cannot.
func convert(value json.RawMessage, t reflect.Type, place string) (json.RawMessage, error) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	fitted, exact := value, true
	switch kind := t.Kind(); {
	case string(value) == "null":
		return value, nil
	case decodesItself(t):
		if err := decode(value, reflect.New(t).Interface()); err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		return value, nil
	case value[0] == '{' && (kind == reflect.Struct || kind == reflect.Map):
		return convertObject(value, t, place)
	case value[0] == '[' && (kind == reflect.Slice || kind == reflect.Array):
		return convertList(value, t, place)
	case value[0] != '{' && value[0] != '[':
		fitted, exact = convertScalar(value, t)
	}
	if !exact || decode(fitted, reflect.New(t).Interface()) != nil {
		shown := secrets.Redact(string(value))
		return nil, fmt.Errorf("%s: %.80s does not convert to %s without loss", place, shown, describe(t))
	}
	return fitted, nil
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice, reflect.Array:
		return "a list"
	}
	return t.String()
}

func convertObject(value json.RawMessage, t reflect.Type, place string) (_ json.RawMessage, err error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(value, &members); err != nil {
		return nil, err
	}
	typeOf := memberTypes(t)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if member := typeOf(key); member != nil {
			if members[key], err = convert(members[key], member, place+"."+key); err != nil {
				return nil, err
			}
		}
	}
	return json.Marshal(members)
}

// memberTypes matches keys to fields as encoding/json does. It gives nil for a key that needs no conversion.
func memberTypes(t reflect.Type) func(key string) reflect.Type {
	if t.Kind() == reflect.Map {
		return func(string) reflect.Type { return t.Elem() }
	}
	fields := reflect.VisibleFields(t)
	slices.SortStableFunc(fields, func(a, b reflect.StructField) int { return len(a.Index) - len(b.Index) })
	return func(key string) (found reflect.Type) {
		for _, field := range fields {
			name, flags, _ := strings.Cut(field.Tag.Get("json"), ",")
			quoted := slices.Contains(strings.Split(flags, ","), "string")
			if !field.IsExported() || name == "-" || field.Anonymous && name == "" || quoted {
				continue
			}
			name = cmp.Or(name, field.Name)
			if name == key {
				return field.Type
			} else if found == nil && strings.EqualFold(name, key) {
				found = field.Type
			}
		}
		return found
	}
}

func convertList(value json.RawMessage, t reflect.Type, place string) (_ json.RawMessage, err error) {
	var elements []json.RawMessage
	if err := json.Unmarshal(value, &elements); err != nil {
		return nil, err
	}
	if t.Kind() == reflect.Array && len(elements) != t.Len() {
		return nil, fmt.Errorf("%s: the list has %d elements, and needs %d", place, len(elements), t.Len())
	}
	for i := range elements {
		if elements[i], err = convert(elements[i], t.Elem(), fmt.Sprintf("%s[%d]", place, i)); err != nil {
			return nil, err
		}
	}
	return json.Marshal(elements)
}

// number is JSON's syntax, so "007" is none. Its bounds keep exact arithmetic cheap.
var number = regexp.MustCompile(`^-?(0|[1-9]\d{0,400})(\.\d{1,400})?([eE][+-]?\d{1,3})?$`)

// convertScalar leaves it to the decoder to refuse what is out of range or of another kind.
func convertScalar(value json.RawMessage, t reflect.Type) (_ json.RawMessage, exact bool) {
	text := string(value)
	zero := reflect.Zero(t)
	_ = json.Unmarshal(value, &text) // it changes the text only if the value is a string
	if duration, err := time.ParseDuration(text); err == nil && t == reflect.TypeFor[time.Duration]() {
		text = strconv.FormatInt(int64(duration), 10)
	}
	switch {
	case t.Kind() == reflect.String && value[0] != '"':
		return strconv.AppendQuote(nil, text), true
	case t.Kind() == reflect.Bool:
		return json.RawMessage(text), text == "true" || text == "false"
	case !zero.CanInt() && !zero.CanUint() && !zero.CanFloat():
		return value, true
	case !number.MatchString(text):
		return nil, false
	}
	amount, _ := new(big.Rat).SetString(text)
	if !zero.CanFloat() {
		return json.RawMessage(amount.Num().String()), amount.IsInt()
	}
	// A fraction becomes the nearest float, as anywhere. An integer, which may be an id, must keep every digit.
	rounded, err := strconv.ParseFloat(text, t.Bits())
	keepsDigits := strings.ContainsAny(text, ".eE") ||
		strconv.FormatFloat(rounded, 'f', -1, 64) == text ||
		strconv.FormatFloat(rounded, 'f', 0, 64) == text
	return json.RawMessage(text), err == nil && keepsDigits
}
