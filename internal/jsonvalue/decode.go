package jsonvalue

import (
	"bytes"
	"errors"

	"github.com/segmentio/encoding/json"

	"github.com/braidflow/braid/definitions/plan"
)

// A Reader reads values as the flows of one edition do.
type Reader plan.Edition

const latest = Reader(plan.LatestEdition)

// Decode is that of the latest edition.
func Decode(data []byte) (any, error) { return latest.Decode(data) }

// MustDecode is that of the latest edition.
func MustDecode(data []byte) any { return latest.MustDecode(data) }

// Decode reads JSON into the values that expressions work on. Integers become int and
// fractions float64; a number that neither can hold stays a json.Number, so it passes through whole.
func (r Reader) Decode(data []byte) (any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	if err := CheckReadable(data); err != nil {
		return nil, err
	}
	if !json.Valid(data) {
		return nil, errors.New("the text is not JSON")
	}
	tokens := json.NewTokenizer(data)
	defer tokens.Reset(nil)
	tokens.Next()
	return r.decodeValue(tokens), nil
}

// MustDecode is Decode for JSON that was checked on its way in.
func (r Reader) MustDecode(data []byte) any {
	value, err := r.Decode(data)
	if err != nil {
		panic(err)
	}
	return value
}

// decodeValue builds the value that begins at the current token. The library's own decoding into
// an interface is several times slower, and would need a second pass for the numbers.
func (r Reader) decodeValue(tokens *json.Tokenizer) any {
	switch tokens.Kind().Class() {
	case json.Bool:
		return tokens.Bool()
	case json.Num:
		return r.number(string(tokens.Value))
	case json.String:
		return string(tokens.String())
	case json.Array:
		array := []any{}
		for nextWithin(tokens) {
			array = append(array, r.decodeValue(tokens))
		}
		return array
	case json.Object:
		object := map[string]any{}
		for nextWithin(tokens) {
			key := string(tokens.String())
			nextWithin(tokens)
			object[key] = r.decodeValue(tokens)
		}
		return object
	}
	return nil
}

// nextWithin moves to the next key or value, unless the array or object ends first.
func nextWithin(tokens *json.Tokenizer) bool {
	for tokens.Next() && (tokens.Delim == ',' || tokens.Delim == ':') {
	}
	return tokens.Delim != ']' && tokens.Delim != '}'
}

// CheckDepth refuses JSON that is nested deeper than MaxDepth.
func CheckDepth(data []byte) error { return checkDepth(data, MaxDepth) }

// CheckReadable refuses text that is too deep for a recursive parser. It passes all that encoding/json does.
func CheckReadable(data []byte) error { return checkDepth(data, 20_000) }

func checkDepth(data []byte, limit int) error {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= limit {
		return nil
	}
	for i, depth := 0, 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i++
			for ; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			depth++
			if depth > limit {
				return errTooDeep
			}
		case ']', '}':
			depth--
		}
	}
	return nil
}
