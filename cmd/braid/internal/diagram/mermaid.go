package diagram

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/braidflow/braid/definitions/plan"
)

// Mermaid returns a flow as a Mermaid flowchart.
func Mermaid(flow *plan.Flow) string { return "flowchart LR\n" + draw(flow, mermaid{}) }

type mermaid struct{}

func (m mermaid) node(node *plan.Node) string {
	shape := "%s[%s]"
	switch {
	case waits(node):
		shape = "%s([%s])"
	case decides(node):
		shape = "%s{%s}"
	case node.Kind == plan.Child:
		shape = "%s[[%s]]"
	}
	return fmt.Sprintf(shape, vertex(node), m.quote(caption(node)))
}

func (m mermaid) scope(node *plan.Node) (open, end string) {
	return fmt.Sprintf("subgraph %s[%s]", vertex(node), m.quote(caption(node))), "end"
}

func (m mermaid) arrow(a arrow) string {
	line := "-->"
	if a.dashed {
		line = "-.->"
	}
	if a.label != "" {
		line += "|" + m.quote(a.label) + "|"
	}
	return vertex(a.from) + " " + line + " " + vertex(a.to)
}

// quote writes as entities all that Mermaid could read as syntax, Markdown or HTML.
func (mermaid) quote(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			quoted.WriteString("<br>")
		case unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit), strings.ContainsRune(" _-.,/=?!'", r):
			quoted.WriteRune(r)
		default:
			fmt.Fprintf(&quoted, "#%d;", r)
		}
	}
	return `"` + quoted.String() + `"`
}
