package yamlflow

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/names"
)

// maxFaults keeps the report on a hopeless file short and quick.
const maxFaults = 200

// A parser builds a flow and collects every fault on the way. Its readers take a nil
// node for an absent key, and return a zero value after a fault.
type parser struct {
	flow   *plan.Flow
	faults definitions.Faults
	// within is the id of the node being read.
	within     string
	references []reference
	// repeats counts the loops, and scanned the nodes looked at for each bare "nodes" or "errors".
	repeats, scanned int
	// compared counts the pairs of letters that suggestions have cost.
	compared int
}

func (p *parser) fault(at *yaml.Node, format string, args ...any) {
	if len(p.faults) < maxFaults {
		p.faults = append(p.faults, definitions.Fault{
			Line: max(at.Line, 1), Column: max(at.Column, 1), Message: fmt.Sprintf(format, args...), Node: p.within,
		})
	}
}

func (p *parser) check(at *yaml.Node, err error) bool {
	if err != nil {
		p.fault(at, "%v", err)
	}
	return err == nil
}

func (p *parser) suggest(word string, candidates []string) string {
	const maxCompared = 200_000_000
	p.compared += len(word) * len(word) * len(candidates)
	if len(p.faults) >= maxFaults || p.compared > maxCompared {
		return ""
	}
	return names.Suggest(word, candidates)
}

type pair struct{ key, value *yaml.Node }

// pairs returns a mapping's entries in order, with "<<" merged in.
func (p *parser) pairs(node *yaml.Node, what string) []pair {
	if node == nil || isNull(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		p.fault(node, "%s must be a mapping of keys to values", what)
		return nil
	}
	var own, merged []pair
	seen := make(map[string]*yaml.Node, len(node.Content)/2)
	for entry := range slices.Chunk(node.Content, 2) {
		switch key, value := entry[0], entry[1]; {
		case key.Kind != yaml.ScalarNode:
			p.fault(key, "a key must be text")
		case key.Value == "<<" && key.Style == 0:
			for _, source := range elements(value) {
				merged = append(merged, p.pairs(source, `what "<<" merges`)...)
			}
		case seen[key.Value] != nil:
			p.fault(key, "%q is repeated; it is already on line %d, so rename or remove one", key.Value, seen[key.Value].Line)
		default:
			seen[key.Value] = key
			own = append(own, pair{key, value})
		}
	}
	for _, entry := range merged {
		if seen[entry.key.Value] == nil {
			seen[entry.key.Value] = entry.key
			own = append(own, entry)
		}
	}
	return own
}

// elements returns a list's elements, or a lone value as a list of one.
func elements(node *yaml.Node) []*yaml.Node {
	switch {
	case node == nil || isNull(node):
		return nil
	case node.Kind == yaml.SequenceNode:
		return node.Content
	}
	return []*yaml.Node{node}
}

// A section is a mapping with known keys. Keys with null values are absent.
type section struct {
	at   *yaml.Node
	what string
	keys map[string]*yaml.Node
}

func (p *parser) section(node *yaml.Node, what string, known ...string) section {
	s := section{node, what, map[string]*yaml.Node{}}
	for _, entry := range p.pairs(node, what) {
		if !slices.Contains(known, entry.key.Value) {
			p.fault(entry.key, "unknown key %q in %s%s", entry.key.Value, what, p.suggest(entry.key.Value, known))
		} else if !isNull(entry.value) {
			s.keys[entry.key.Value] = entry.value
		}
	}
	return s
}

func (p *parser) required(s section, key string) *yaml.Node {
	if s.keys[key] == nil && (s.at.Kind == yaml.MappingNode || isNull(s.at)) {
		p.fault(s.at, "%s needs %q", s.what, key)
	}
	return s.keys[key]
}

// refuse reports each of the keys that is present.
func (p *parser) refuse(s section, why string, keys ...string) {
	for _, key := range keys {
		if s.keys[key] != nil {
			p.fault(s.keys[key], "%q %s; remove it", key, why)
		}
	}
}

func (p *parser) text(node *yaml.Node) string {
	if node == nil {
		return ""
	}
	if node.Kind != yaml.ScalarNode {
		p.fault(node, "expected text here, not a list or mapping")
	}
	return node.Value
}

func (p *parser) id(node *yaml.Node) string {
	if node != nil {
		p.check(node, names.CheckID(node.Value))
		return node.Value
	}
	return ""
}

// choice reads one of the options; the first is the default.
func (p *parser) choice(node *yaml.Node, options ...string) string {
	if node == nil {
		return options[0]
	}
	if !slices.Contains(options, node.Value) {
		p.fault(node, "%q is not one of %s%s", node.Value, strings.Join(options, ", "), nearest(p.suggest(node.Value, options)))
		return options[0]
	}
	return node.Value
}

// nearest keeps a suggestion only if it names one word.
func nearest(suggestion string) string {
	if strings.HasSuffix(suggestion, "?") {
		return suggestion
	}
	return ""
}

func (p *parser) flag(node *yaml.Node) bool { return p.choice(lower(node), "false", "true") == "true" }

func lower(node *yaml.Node) *yaml.Node {
	if node == nil {
		return nil
	}
	lowered := *node
	lowered.Value = strings.ToLower(node.Value)
	return &lowered
}

func (p *parser) count(node *yaml.Node, fallback int) int {
	const most = 1_000_000_000
	if node == nil {
		return fallback
	}
	converted, _ := jsonvalue.Reader(p.flow.Edition).Convert(node.Value, "integer")
	count, _ := converted.(int)
	if count < 1 || count > most {
		p.fault(node, "expected a whole number from 1 to %d, not %q", most, node.Value)
		return fallback
	}
	return count
}

func (p *parser) duration(node *yaml.Node, fallback time.Duration) time.Duration {
	if node == nil {
		return fallback
	}
	duration, err := calendar.ParseDuration(node.Value)
	p.check(node, err)
	return duration
}

// period reads a duration that cannot be zero.
func (p *parser) period(node *yaml.Node, fallback time.Duration) time.Duration {
	faults := len(p.faults)
	duration := p.duration(node, fallback)
	if node != nil && duration < time.Millisecond && len(p.faults) == faults {
		p.fault(node, "this duration must be at least 1ms")
	}
	return duration
}

// data reads a value in which ${…} means nothing.
func (p *parser) data(node *yaml.Node) any {
	switch {
	case node == nil:
		return nil
	case node.Kind == yaml.ScalarNode:
		return scalarIn(p.flow.Edition, node)
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, element := range node.Content {
			list[i] = p.data(element)
		}
		return list
	}
	object := map[string]any{}
	for _, entry := range p.pairs(node, "the value") {
		object[entry.key.Value] = p.data(entry.value)
	}
	return object
}

func (p *parser) fields(node *yaml.Node, what string) []plan.Field {
	var fields []plan.Field
	for _, entry := range p.pairs(node, what) {
		field := plan.Field{Name: entry.key.Value}
		s := section{keys: map[string]*yaml.Node{"type": entry.value}}
		if entry.value.Kind != yaml.ScalarNode || isNull(entry.value) {
			what := fmt.Sprintf("the field %q", field.Name)
			s = p.section(entry.value, what, "type", "required", "default", "description", "enum")
		}
		if s.keys["type"] != nil {
			field.Type = p.choice(s.keys["type"], jsonvalue.FieldTypes...)
		}
		field.Required = p.flag(s.keys["required"])
		field.Description = p.text(s.keys["description"])
		typed := func(at *yaml.Node) any {
			value, err := jsonvalue.Reader(p.flow.Edition).ConvertField(field, p.data(at))
			if err != nil {
				p.fault(at, "%q %v", field.Name, err)
			}
			return value
		}
		var options []json.RawMessage
		for _, option := range elements(s.keys["enum"]) {
			options = append(options, jsonvalue.Exact(typed(option)))
		}
		field.Enum = options
		if s.keys["default"] != nil {
			field.Default = jsonvalue.DefaultOf(typed(s.keys["default"]))
		}
		fields = append(fields, field)
	}
	return fields
}
