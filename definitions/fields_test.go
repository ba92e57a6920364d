package definitions_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
)

func TestOnlyLosslessConversionsAreMade(t *testing.T) {
	for _, test := range []struct{ value, fieldType, want string }{
		{`"3"`, "integer", `3`}, {`3.0`, "integer", `3`}, {`"9007199254740993"`, "integer", `9007199254740993`},
		{`3.5`, "integer", ""}, {`"007"`, "integer", ""}, {`" 7"`, "integer", ""}, {`""`, "integer", ""}, {`true`, "integer", ""}, {`1e300`, "integer", ""},
		{`9007199254740993.0`, "integer", ""},
		{`"1.5"`, "number", `1.5`}, {`"NaN"`, "number", ""}, {`9007199254740993`, "number", `9007199254740993`},
		{`9007199254740993`, "string", `"9007199254740993"`}, {`true`, "string", `"true"`}, {`{}`, "string", ""},
		{`"false"`, "boolean", `false`}, {`"no"`, "boolean", ""}, {`1`, "boolean", ""},
		{`[]`, "array", `[]`}, {`"[]"`, "array", ""}, {`{}`, "object", `{}`}, {`[]`, "object", ""},
	} {
		value, err := expression.Decode([]byte(test.value))
		require.NoError(t, err)
		var got []byte
		if converted, ok := definitions.Convert(value, test.fieldType); ok {
			got, err = expression.Encode(converted)
			require.NoError(t, err)
		}
		assert.Equal(t, test.want, string(got), "%s as %s", test.value, test.fieldType)
	}
}

func TestEventPatterns(t *testing.T) {
	for pair, want := range map[string]bool{
		"a.b a.b": true, "a.* a.b": true, "a.> a.b.c": true, "> a": true,
		"a.* a.b.c": false, "a.> a": false, "a.b a": false, "a a.b": false, "a.b a.bc": false,
	} {
		pattern, name, _ := strings.Cut(pair, " ")
		assert.NoError(t, definitions.CheckEventName(pattern, true))
		assert.Equal(t, want, definitions.EventMatches(pattern, name), pair)
	}
	for _, pattern := range []string{"", "a.", ">.a", "a*", "a b", "a\n", strings.Repeat("a", 256)} {
		assert.Error(t, definitions.CheckEventName(pattern, true), pattern)
	}
	assert.Error(t, definitions.CheckEventName("a.*", false))
}
