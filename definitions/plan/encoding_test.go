package plan_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/testbed"
)

func TestExamplesAreStoredWhole(t *testing.T) {
	for path, source := range flowFiles(t, "../../examples") {
		flows, err := load.Flows(source)
		require.NoError(t, err, path)
		for _, flow := range flows {
			requireRoundTrip(t, path, flow)
		}
	}
}

func TestPublicBPMNFilesAreStoredWhole(t *testing.T) {
	checked := 0
	for path, source := range flowFiles(t, testbed.Corpus(t, "bpmn")) {
		flows, _ := load.Flows(source) // a file that is refused has no plan
		for _, flow := range flows {
			requireRoundTrip(t, path, flow)
			checked++
		}
	}
	require.Greater(t, checked, 500)
}

func TestDecodeRefusesWhatItDoesNotUnderstand(t *testing.T) {
	later := fmt.Sprintf(`"version":%d`, plan.Version+1)
	upgrade := fmt.Sprintf("has version %d, and this release reads up to %d; upgrade Braid", plan.Version+1, plan.Version)
	for _, test := range []struct{ name, old, changed, want string }{
		{"a later version", `"version":1`, later, upgrade},
		{"a later version with a new field", `"version":1`, `"colour":"red",` + later, upgrade},
		{"an unknown field of the flow", `"id":"pair"`, `"id":"pair","colour":"red"`, `unknown field "colour"`},
		{"an unknown field of a node", `"id":"b"`, `"id":"b","colour":"red"`, `unknown field "colour"`},
		{"an edge to no node", `"to":1`, `"to":2`, "it has no node 2"},
		{"a start that is no node", `"starts":[0]`, `"starts":[-1]`, "it has no node -1"},
		{"a parent that is no node", `"id":"b"`, `"id":"b","parent":7`, "it has no node 7"},
		{"a node inside itself", `"id":"b"`, `"id":"b","parent":1`, `the scopes around "b" are nested too deep`},
		{"a node out of order", `"number":1`, `"number":5`, "node 1 is not whole"},
		{"an edge out of order", `"position":0`, `"position":1`, `the edges into "b" are not numbered in order`},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := plan.Decode(compress(t, strings.Replace(twoNodes, test.old, test.changed, 1)))
			require.ErrorContains(t, err, test.want)
		})
	}
}

// FuzzDecode changes the JSON, since almost no change to the gzip around it would get past its header.
func FuzzDecode(f *testing.F) {
	f.Add(twoNodes)
	for _, source := range flowFiles(f, "../../examples") {
		flows, err := load.Flows(source)
		require.NoError(f, err)
		f.Add(storedJSON(f, flows[0]))
	}
	f.Fuzz(func(t *testing.T, text string) {
		flow, err := plan.Decode(compress(t, text))
		if err != nil {
			return
		}
		stored := storedJSON(t, flow)
		again, err := plan.Decode(compress(t, stored))
		require.NoError(t, err)
		require.JSONEq(t, stored, storedJSON(t, again))
	})
}

const twoNodes = `{"version":1,"flow":{"id":"pair","form":"dag","starts":[0]},"nodes":[
	{"number":0,"id":"a","kind":"set","out":[{"to":1,"position":0}]},
	{"number":1,"id":"b","kind":"set"}]}`

func requireRoundTrip(t *testing.T, path string, flow *plan.Flow) {
	t.Helper()
	stored, err := flow.Encode()
	require.NoError(t, err, path)
	decoded, err := plan.Decode(stored)
	require.NoError(t, err, path)
	require.Equal(t, storedJSON(t, flow), storedJSON(t, decoded), path)
	require.Equal(t, derived(flow), derived(decoded), path)
}

// derived lists the fields that are not stored. It finds them by their tag, so that a new one is compared too.
func derived(flow *plan.Flow) (lines []string) {
	add := func(owner string, part any) {
		for field, value := range reflect.ValueOf(part).Elem().Fields() {
			if field.Tag.Get("json") == "-" {
				lines = append(lines, fmt.Sprintf("%s %s: %s", owner, field.Name, describe(flow, value.Interface())))
			}
		}
	}
	add("flow", flow)
	for _, node := range flow.Nodes {
		lines = append(lines, "by id: "+describe(flow, flow.Node(node.ID)))
		add(node.ID, node)
		for _, edge := range node.Out {
			add(describe(flow, edge), edge)
		}
		if node.Repeat != nil {
			add(node.ID, node.Repeat)
		}
	}
	return lines
}

// describe writes nodes as their ids, since the graph has cycles.
func describe(flow *plan.Flow, value any) string {
	var parts []string
	switch value := value.(type) {
	case *plan.Node:
		if value == nil {
			return "none"
		}
		if value != flow.Nodes[value.Number] {
			return "a copy of " + value.ID
		}
		return value.ID
	case *plan.Edge:
		return fmt.Sprintf("%s -> %s #%d", describe(flow, value.From), describe(flow, value.To), value.Position)
	case []*plan.Node:
		for _, node := range value {
			parts = append(parts, describe(flow, node))
		}
	case []*plan.Edge:
		for _, edge := range value {
			parts = append(parts, describe(flow, edge))
		}
	default:
		return fmt.Sprint(value)
	}
	return strings.Join(parts, ", ")
}

func flowFiles(t testing.TB, root string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		isYAML := strings.HasSuffix(path, ".yaml") && !strings.HasSuffix(path, ".test.yaml")
		isBPMN := strings.HasSuffix(path, ".bpmn") || strings.HasSuffix(path, ".xml")
		if err == nil && (isYAML || isBPMN) {
			files[path], err = os.ReadFile(path)
		}
		return err
	}))
	require.NotEmpty(t, files, root)
	return files
}

func storedJSON(t testing.TB, flow *plan.Flow) string {
	t.Helper()
	stored, err := flow.Encode()
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(stored))
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(text)
}

func compress(t testing.TB, text string) []byte {
	t.Helper()
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	_, err := io.WriteString(writer, text)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return data.Bytes()
}
