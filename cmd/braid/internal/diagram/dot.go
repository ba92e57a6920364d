package diagram

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/braidflow/braid/definitions/plan"
)

// DOT returns a flow as a Graphviz graph.
func DOT(flow *plan.Flow) string {
	var d dot
	return fmt.Sprintf("digraph %s {\n  rankdir=LR;\n  node [shape=box];\n%s}\n", d.quote(flow.ID), draw(flow, d))
}

type dot struct{}

func (d dot) node(node *plan.Node) string {
	var style string
	switch {
	case waits(node):
		style = ", style=rounded"
	case decides(node):
		style = ", shape=diamond"
	case node.Kind == plan.Child:
		style = ", peripheries=2"
	}
	return fmt.Sprintf("%s [label=%s%s];", vertex(node), d.quote(caption(node)), style)
}

// scope also draws the scope as a node inside its cluster, since arrows cannot end at a cluster.
func (d dot) scope(node *plan.Node) (open, end string) {
	return fmt.Sprintf("subgraph cluster_%s { %s", vertex(node), d.node(node)), "}"
}

func (d dot) arrow(a arrow) string {
	var attributes string
	if a.label != "" {
		attributes += " [label=" + d.quote(a.label) + "]"
	}
	if a.dashed {
		attributes += " [style=dashed]"
	}
	return vertex(a.from) + " -> " + vertex(a.to) + attributes + ";"
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "&", "&amp;")

func (dot) quote(text string) string {
	return `"` + strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, dotEscapes.Replace(text)) + `"`
}
