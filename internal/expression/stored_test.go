package expression

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression/native"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// oneValue is the input, and the output of every node.
type oneValue struct {
	stored  *jsonvalue.Stored
	decodes *int
}

func (v oneValue) Value(string) any {
	*v.decodes++
	value, _ := jsonvalue.Decode(v.stored.JSON)
	return value
}

func (oneValue) Spend(int) {}

func (v oneValue) Member(string, string) any { return v.Value("") }

type storingValue struct{ oneValue }

func (v storingValue) Stored(string, string) *jsonvalue.Stored { return v.stored }

func TestStoredValuesArePassedOnAsTheyWouldBeEvaluated(t *testing.T) {
	text := strings.Repeat("名", 100)
	data := `{"n": 9007199254740993, "null": null, "twice": 1, "twice": 2, "a\u0062": {"rows": [1, "` + text + `"], "text": "` + text + `"}}`
	for source, decodes := range map[string]bool{
		"input": false, "input.n": false, `input["null"]`: false, "input.twice": false, "nodes.x": false, "nodes.x.ab.rows": false, "input.ab.text": false,
		"input.missing": true, "input.n.deeper": true, "input.ab.rows.deeper": true, `input["null"].deeper`: true, "len(input.ab.rows)": true,
	} {
		e := plan.ObjectOf(plan.Arg{Name: "with", Expr: &plan.Expr{Op: plan.Template, Args: []plan.Arg{{Expr: native.Code(plan.LatestEdition, source)}}}})
		value := oneValue{&jsonvalue.Stored{JSON: []byte(data)}, new(0)}
		passed, passErr := Render(e, storingValue{value}, nil, nil)
		require.Equal(t, decodes, *value.decodes > 0, source)
		want, err := Render(e, value, nil, nil)
		require.Equal(t, err, passErr, source)
		encoded, err := jsonvalue.Encode(passed)
		require.NoError(t, err)
		got, err := jsonvalue.Decode(encoded)
		require.NoError(t, err)
		require.Equal(t, want, got, source)
	}
}
