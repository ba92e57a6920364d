package jsonvalue

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func asDecoded(value any) any {
	switch v := value.(type) {
	case json.Number:
		return Number(string(v))
	case []any:
		for i := range v {
			v[i] = asDecoded(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = asDecoded(v[key])
		}
	}
	return value
}

func FuzzDecodeAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -0, 2.5, 1e3, 9007199254740993, 1e999, [], {}, [[]]], "a\"\u00e9\ud83d\ude00": "\ud800\n", "": null, "b": {"b": true, "b": false}}`,
		` "名" `, `[1,]`, `{"a" 1}`, `1 2`, `[`, " ",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := Decode(data)
		if len(data) == 0 || len(data) > 10_000 || !utf8.Valid(data) {
			return
		}
		require.Equal(t, json.Valid(data), err == nil, err)
		var want any
		decoder := json.NewDecoder(bytes.NewReader(data))
		if decoder.UseNumber(); err == nil && decoder.Decode(&want) == nil {
			require.Equal(t, asDecoded(want), got)
		}
	})
}

func TestDepthIsCountedOutsideStrings(t *testing.T) {
	nested := func(depth int) []byte {
		return []byte(strings.Repeat("[", depth) + `"\"[{["` + strings.Repeat("]", depth))
	}
	require.NoError(t, CheckDepth(nested(MaxDepth)))
	require.ErrorIs(t, CheckDepth(nested(MaxDepth+1)), errTooDeep)
	_, err := Decode(nested(8 << 20))
	require.ErrorIs(t, err, errTooDeep)
}
