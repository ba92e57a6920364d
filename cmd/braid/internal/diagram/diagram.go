// Package diagram draws a flow as Mermaid or DOT text.
package diagram

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
)

// An arrow is drawn between two nodes. A dashed one is a way that a run takes only by exception.
type arrow struct {
	from, to *plan.Node
	label    string
	dashed   bool
}

// A notation writes the statements of one diagram language.
type notation interface {
	node(node *plan.Node) string
	// scope returns the lines that go before and after a scope's members.
	scope(node *plan.Node) (open, end string)
	arrow(arrow) string
}

// vertex names a node by its index, so that no id can be taken for syntax.
func vertex(node *plan.Node) string { return "n" + strconv.Itoa(node.Number) }

// guards finds the nodes that only guard transitions, which are drawn as the transitions' labels.
func guards(flow *plan.Flow) map[*plan.Node]bool {
	found := map[*plan.Node]bool{}
	for _, node := range flow.Nodes {
		for _, edge := range node.Out {
			found[edge.Guard] = true
		}
	}
	return found
}

func draw(flow *plan.Flow, n notation) string {
	members := map[*plan.Node][]*plan.Node{}
	hidden := guards(flow)
	for _, node := range flow.Nodes {
		if !hidden[node] {
			members[node.Parent] = append(members[node.Parent], node)
		}
	}
	var text strings.Builder
	var drawScope func(scope *plan.Node, indent string)
	drawScope = func(scope *plan.Node, indent string) {
		for _, node := range members[scope] {
			if len(members[node]) == 0 {
				fmt.Fprintln(&text, indent+n.node(node))
				continue
			}
			open, end := n.scope(node)
			fmt.Fprintln(&text, indent+open)
			drawScope(node, indent+"  ")
			fmt.Fprintln(&text, indent+end)
		}
	}
	drawScope(nil, "  ")
	for _, node := range flow.Nodes {
		for _, each := range arrows(node) {
			fmt.Fprintln(&text, "  "+n.arrow(each))
		}
	}
	return text.String()
}

func arrows(node *plan.Node) (all []arrow) {
	for _, edge := range node.Out {
		all = append(all, arrow{from: node, to: edge.To, label: edgeLabel(edge)})
	}
	for _, boundary := range node.Boundaries {
		all = append(all, arrow{from: node, to: boundary, dashed: true})
	}
	if node.Repeat != nil {
		all = append(all, arrow{from: node, to: node.Repeat.From, label: "repeat", dashed: true})
	}
	if node.Compensate != nil {
		all = append(all, arrow{from: node, to: node.Compensate, label: "undo", dashed: true})
	}
	return all
}

func edgeLabel(edge *plan.Edge) string {
	switch {
	case edge.Trigger != "" && edge.GuardText != "":
		return edge.Trigger + " [" + edge.GuardText + "]"
	case edge.Default:
		return cmp.Or(edge.Name, "otherwise")
	}
	return cmp.Or(edge.Trigger, edge.Name)
}

// caption is what a node is called, and under that what it does.
func caption(node *plan.Node) string {
	does := node.Type
	if node.Ref.Is(plan.Text) {
		does += fmt.Sprintf(" %.60s", node.Ref.Text)
	}
	if node.Foreach != nil {
		does += ", for each"
	}
	if node.When != nil {
		does += ", conditional"
	}
	return cmp.Or(node.Name, node.ID) + "\n" + does
}

// waits reports whether a node rests until something outside happens.
func waits(node *plan.Node) bool {
	return node.Kind == plan.Sleep || node.Kind == plan.Wait || node.Kind == plan.Human || node.Kind == plan.State
}

// decides reports whether a node picks a way or a result.
func decides(node *plan.Node) bool {
	return node.Kind == plan.Decide || node.Kind == plan.Race || node.Kind == plan.Set && node.Exclusive && len(node.Out) > 1
}
