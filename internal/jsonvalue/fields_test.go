package jsonvalue_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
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
		value, err := jsonvalue.Decode([]byte(test.value))
		require.NoError(t, err)
		var got []byte
		if converted, ok := jsonvalue.Reader(plan.LatestEdition).Convert(value, test.fieldType); ok {
			got, err = jsonvalue.Encode(converted)
			require.NoError(t, err)
		}
		assert.Equal(t, test.want, string(got), "%s as %s", test.value, test.fieldType)
	}
}
