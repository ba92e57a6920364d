package yamlflow_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions/flowfile"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler/yamlflow"
)

type object = map[string]any

// strange is near no word, so the reader answers it with the list of all that it knows.
const strange = "qqqqqq"

func flowsWithEveryKey(t *testing.T) (flows []object) {
	text, err := os.ReadFile("testdata/every-key.yaml")
	require.NoError(t, err)
	for document := range bytes.SplitSeq(text, []byte("---\n")) {
		var flow object
		require.NoError(t, yaml.Unmarshal(document, &flow))
		flows = append(flows, flow)
	}
	return flows
}

func eachObject(value any, path string, visit func(path string, o object)) {
	switch v := value.(type) {
	case object:
		visit(path, v)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			eachObject(v[key], path+"/"+key, visit)
		}
	case []any:
		for i, element := range v {
			eachObject(element, fmt.Sprint(path, "/", i), visit)
		}
	}
}

// A jury is the reader and the schema, asked about one flow as it is changed.
type jury struct {
	t      *testing.T
	schema *jsonschema.Schema
	flow   object
}

// reader returns the reader's faults, as text.
func (j jury) reader() string {
	source, err := json.Marshal(j.flow)
	require.NoError(j.t, err)
	if _, err := yamlflow.Parse(plan.LatestEdition, string(source)); err != nil {
		return err.Error()
	}
	return ""
}

// listed returns the words that the reader offers, in order.
func (j jury) listed(pattern string) []string {
	if match := regexp.MustCompile(pattern + `([a-z_, ]+)`).FindStringSubmatch(j.reader()); match != nil {
		return slices.Sorted(strings.SplitSeq(match[1], ", "))
	}
	return nil
}

// objections returns the schema's faults of one kind.
func objections[K jsonschema.ErrorKind](j jury) (found []K) {
	root, _ := errors.AsType[*jsonschema.ValidationError](j.schema.Validate(j.flow))
	for queue := []*jsonschema.ValidationError{root}; root != nil && len(queue) > 0; queue = append(queue[1:], queue[0].Causes...) {
		if objection, ok := queue[0].ErrorKind.(K); ok {
			found = append(found, objection)
		}
	}
	return found
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(flowfile.Schema()))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("flow.json", document))
	schema := compiler.MustCompile("flow.json")

	words, used := object{strange: nil}, object{strange: nil}
	eachObject(document, "", func(path string, o object) {
		if o["additionalProperties"] == false {
			for key, property := range o["properties"].(object) {
				words[key] = nil
				assert.True(t, property.(object)["description"] != nil || property.(object)["$ref"] != nil, "%s/%s has no description", path, key)
			}
		}
	})
	for _, flow := range flowsWithEveryKey(t) {
		j := jury{t, schema, flow}
		require.Empty(t, j.reader())
		require.NoError(t, schema.Validate(flow))
		eachObject(flow, "", func(path string, o object) {
			if j.agreeOnKeys(path, o, words) {
				maps.Copy(used, o)
				j.agreeOnValues(path, o)
			}
		})
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(words)), slices.Collect(maps.Keys(used)), "every-key.yaml must use every key")
}

// agreeOnKeys compares the keys that each allows in an object, and reports whether they are fixed.
func (j jury) agreeOnKeys(path string, o, words object) bool {
	before := maps.Clone(o)
	defer func() { clear(o); maps.Copy(o, before) }()

	o[strange] = nil
	known := j.listed(`unknown key "` + strange + `".*use one of: `)
	maps.Copy(o, words)
	maps.Copy(o, before)
	var allowed []string
	for _, objection := range objections[*kind.AdditionalProperties](j) {
		allowed = slices.DeleteFunc(slices.Sorted(maps.Keys(words)), func(word string) bool { return slices.Contains(objection.Properties, word) })
	}
	assert.Equal(j.t, known, allowed, "the keys of %s", path)
	return known != nil
}

// agreeOnValues compares which of an object's keys are required, and the choices that each has.
func (j jury) agreeOnValues(path string, o object) {
	for key, value := range maps.Clone(o) {
		delete(o, key)
		if faults := j.reader(); faults == "" || regexp.MustCompile(`(?m)[^"] needs "`+key+`"$`).MatchString(faults) {
			assert.Equal(j.t, faults != "", objections[*kind.Required](j) != nil, "whether %s/%s is required", path, key)
		}

		o[key] = strange
		var choices []string
		for _, objection := range objections[*kind.Enum](j) {
			choices = slices.Sorted(strings.FieldsSeq(strings.Trim(fmt.Sprint(objection.Want), "[]")))
		}
		if _, isText := value.(string); isText {
			assert.Equal(j.t, j.listed(`is not one of `), choices, "the choices of %s/%s", path, key)
		}
		o[key] = value
	}
}

func TestGoCanWriteEveryKey(t *testing.T) {
	for _, flow := range flowsWithEveryKey(t) {
		want, err := json.Marshal(flow)
		require.NoError(t, err)
		var built flowfile.Flow
		require.NoError(t, json.Unmarshal(want, &built))
		got, err := built.Source()
		require.NoError(t, err)
		require.JSONEq(t, string(want), string(got))
	}
}
