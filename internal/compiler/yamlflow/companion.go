package yamlflow

import (
	"iter"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions/plan"
)

// A Companion reads a file that goes with a flow, such as its tests, by the rules of flow files.
// Its methods take nil for an absent key, and collect their faults for Err.
type Companion struct {
	Root *yaml.Node
	p    *parser
}

// ReadCompanion parses YAML or JSON. Its error is a definitions.Faults.
func ReadCompanion(text string) (*Companion, error) {
	document, err := readDocument(text, `a test file needs a list of "cases"`)
	if err != nil {
		return nil, err
	}
	if _, err := expand(plan.LatestEdition, document); err != nil {
		return nil, err
	}
	return &Companion{Root: document.Content[0], p: &parser{flow: &plan.Flow{Edition: plan.LatestEdition}}}, nil
}

// Section reads a mapping that may hold only the known keys. A key whose value is null is present.
func (c *Companion) Section(node *yaml.Node, what string, known ...string) map[string]*yaml.Node {
	keys := c.p.section(node, what, known...).keys
	for key, value := range c.Pairs(node, what) {
		keys[key.Value] = value
	}
	return keys
}

// Pairs yields the keys and values of a mapping.
func (c *Companion) Pairs(node *yaml.Node, what string) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for _, entry := range c.p.pairs(node, what) {
			if !yield(entry.key, entry.value) {
				return
			}
		}
	}
}

// Elements returns a list's elements, or a lone value as a list of one.
func (c *Companion) Elements(node *yaml.Node) []*yaml.Node { return elements(node) }

// Text reads a scalar as it is written.
func (c *Companion) Text(node *yaml.Node) string { return c.p.text(node) }

// Choice reads one of the options; the first is the default.
func (c *Companion) Choice(node *yaml.Node, options ...string) string {
	return c.p.choice(node, options...)
}

// Flag reads true or false.
func (c *Companion) Flag(node *yaml.Node) bool { return c.p.flag(node) }

// Count reads a whole number from 0 up.
func (c *Companion) Count(node *yaml.Node) int {
	if node != nil && node.Value == "0" {
		return 0
	}
	return c.p.count(node, 0)
}

// Duration reads a duration.
func (c *Companion) Duration(node *yaml.Node) time.Duration { return c.p.duration(node, 0) }

// Data reads a value in which ${…} means nothing.
func (c *Companion) Data(node *yaml.Node) any { return c.p.data(node) }

// Value reads a value whose expressions may use some names.
func (c *Companion) Value(node *yaml.Node, names ...string) *plan.Expr {
	return c.p.value(node, place{names: names})
}

// Fault adds a fault at a node.
func (c *Companion) Fault(at *yaml.Node, format string, args ...any) { c.p.fault(at, format, args...) }

// Err returns all the faults as a definitions.Faults, or nil.
func (c *Companion) Err() error {
	c.p.checkReferences(nil)
	return c.p.faults.Err()
}
