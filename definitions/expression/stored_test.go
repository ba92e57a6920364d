package expression

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// oneValue is the input, and the output of every node.
type oneValue struct {
	stored  *Stored
	decodes *int
}

func (v oneValue) Value(string) any {
	*v.decodes++
	value, _ := Decode(v.stored.JSON)
	return value
}

func (v oneValue) Member(string, string) any { return v.Value("") }

type storingValue struct{ oneValue }

func (v storingValue) Stored(string, string) *Stored { return v.stored }

func TestStoredValuesArePassedOnAsTheyWouldBeEvaluated(t *testing.T) {
	text := strings.Repeat("名", 100)
	data := `{"n": 9007199254740993, "null": null, "twice": 1, "twice": 2, "a\u0062": {"rows": [1, "` + text + `"], "text": "` + text + `"}}`
	for source, decodes := range map[string]bool{
		"input": false, "input.n": false, `input["null"]`: false, "input.twice": false, "nodes.x": false, "nodes.x.ab.rows": false, "input.ab.text": false,
		"input.missing": true, "input.n.deeper": true, "input.ab.rows.deeper": true, `input["null"].deeper`: true, "len(input.ab.rows)": true,
	} {
		program, err := Compile(source)
		require.NoError(t, err)
		e, value := Object{{"with", &Template{Parts: []Part{{Expr: program}}}}}, oneValue{&Stored{JSON: []byte(data)}, new(0)}
		passed, passErr := Render(e, storingValue{value}, nil, nil)
		require.Equal(t, decodes, *value.decodes > 0, source)
		want, err := Render(e, value, nil, nil)
		require.Equal(t, err, passErr, source)
		encoded, err := Encode(passed)
		require.NoError(t, err)
		got, err := Decode(encoded)
		require.NoError(t, err)
		require.Equal(t, want, got, source)
	}
}
