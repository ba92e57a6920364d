package compiler_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/flowfile"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/jsonvalue"
)

const cleanFlow = `flow: 订单
nodes:
  付款:
    type: func
    with: {note: "😀"}
    ref: pay
  发货:
    type: func
    with: {note: "😀"}
    ref: ship
    needs: [付款]
`

func loadOne(t *testing.T, source string) *plan.Flow {
	t.Helper()
	flows, err := compiler.Flows([]byte(source))
	require.NoError(t, err)
	return flows[0]
}

func TestAFlowIsTheSameHoweverItIsSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	const asJSON = `{"flow": "订单", "nodes": {"\u4ed8款": {"type": "func", "with": {"note": "\ud83d\ude00"}, "ref": "pay"},
		"发货": {"type": "func", "with": {"note": "😀"}, "ref": "ship", "needs": ["付款"]}}}`
	crlf := strings.ReplaceAll(cleanFlow, "\n", "\r\n")
	for name, source := range map[string]string{
		"a byte order mark": "\ufeff" + cleanFlow,
		"CRLF":              crlf,
		"CR":                strings.ReplaceAll(cleanFlow, "\n", "\r"),
		"UTF-16LE":          utf16(unicode.LittleEndian, crlf),
		"UTF-16BE":          utf16(unicode.BigEndian, cleanFlow),
		"blank lines":       "\n---\n" + strings.ReplaceAll(cleanFlow, "\n", "  \n\n") + "---\n",
		"anchors":           strings.Replace(strings.Replace(cleanFlow, `{note: "😀"}`, `&w {note: '😀'}`, 1), `{note: "😀"}`, "*w", 1),
		"JSON":              asJSON,
		"JSON in UTF-16":    utf16(unicode.LittleEndian, asJSON),
	} {
		require.Equal(t, loadOne(t, cleanFlow).Digest, loadOne(t, source).Digest, name)
	}
	require.NotEqual(t, loadOne(t, cleanFlow).Digest, loadOne(t, strings.Replace(cleanFlow, "pay", "bill", 1)).Digest)
}

func TestMergedKeysGiveWayToOwnOnes(t *testing.T) {
	flow := loadOne(t, `{flow: f, nodes: {a: &base {type: func, ref: a, retry: {attempts: 7}}, b: {ref: b, <<: *base}}}`)
	require.Equal(t, 7, flow.Node("b").Retry.Attempts)
	require.Equal(t, plan.Literal("b"), flow.Node("b").Ref)
}

func withOf(t *testing.T, source string) string {
	value, err := expression.Eval(loadOne(t, source).Node("a").With, nil)
	require.NoError(t, err)
	data, err := jsonvalue.Encode(value)
	require.NoError(t, err)
	return string(data)
}

func TestDataIsUnchanged(t *testing.T) {
	require.Equal(t, `[9007199254740993,20270102,[],{},"no","on","007","1e3","2027-01-02","12:30","0x1F",1.5,null,true,"5"]`,
		withOf(t, `{flow: f, nodes: {a: {type: set, with: [9007199254740993, 20270102, [], {}, no, on, 007, 1e3, 2027-01-02, 12:30, 0x1F, 1.5, ~, true, !!str 5]}}}`))
	require.Equal(t, `[9007199254740993,1000,"1e3","",null]`,
		withOf(t, `{"flow": "f", "nodes": {"a": {"type": "set", "with": [9007199254740993, 1e3, "1e3", "", null]}}}`))
}

func TestAFlowBuiltInGo(t *testing.T) {
	source, err := flowfile.Flow{
		ID:       "built",
		Inputs:   map[string]flowfile.Field{"dry": {Type: "boolean", Default: false}},
		Triggers: []flowfile.Trigger{{Event: "go", Debounce: &flowfile.Debounce{Quiet: "1s"}}},
		Nodes: map[string]flowfile.Node{
			"a": {Type: "func", Ref: "f", With: map[string]any{"id": int64(9007199254740993), "tag": "<no>"}, Compensate: &flowfile.Node{Type: "set"}},
			"b": {Type: "set", Needs: []string{"a"}, When: "!input.dry", Retry: &flowfile.Retry{Attempts: 2}},
		},
	}.Source()
	require.NoError(t, err)
	flow := loadOne(t, string(source))
	require.Equal(t, `{"id":9007199254740993,"tag":"<no>"}`, withOf(t, string(source)))
	require.Equal(t, "false", string(flow.Inputs[0].Default))
	require.Equal(t, []*plan.Node{flow.Node("a")}, flow.Node("b").Predecessors())
	require.Equal(t, 2, flow.Node("b").Retry.Attempts)
	require.True(t, flow.Compensates)
}

func TestFilesThatAreNoText(t *testing.T) {
	_, err := compiler.Flows([]byte("flow: caf\xe9"))
	require.ErrorContains(t, err, "save it as UTF-8")
	_, err = compiler.Flows(bytes.Repeat([]byte("#"), definitions.MaxFileSize+1))
	require.ErrorContains(t, err, "larger than 8 MiB")
}
