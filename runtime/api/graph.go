package api

import (
	"cmp"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
)

// A graph is what it takes to draw a flow, and to offer its inputs and signals.
type graph struct {
	Flow        string       `json:"flow"`
	Name        string       `json:"name,omitempty"`
	Description string       `json:"description,omitempty"`
	Form        plan.Form    `json:"form" enum:"dag,state_machine,bpmn"`
	Inputs      []wire.Field `json:"inputs"`
	Signals     []string     `json:"signals"`
	Nodes       []graphNode  `json:"nodes"`
	Edges       []graphEdge  `json:"edges"`
}

type graphNode struct {
	ID      string `json:"id"`
	Name    string `json:"name,omitempty"`
	Type    string `json:"type"`
	Ref     string `json:"ref,omitempty" doc:"Left out if it is an expression."`
	Line    int    `json:"line,omitempty"`
	Parent  string `json:"parent,omitempty" doc:"The scope that holds the node."`
	Host    string `json:"host,omitempty" doc:"The node that this one is a boundary of."`
	Foreach bool   `json:"foreach,omitempty"`
	Undoes  string `json:"undoes,omitempty" doc:"The node that this one compensates."`
}

type graphEdge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label,omitempty"`
	Kind  string `json:"kind" enum:"flow,transition,guard,boundary,repeat"`
}

func graphOf(flow *plan.Flow) *graph {
	g := &graph{
		Flow: flow.ID, Name: flow.Name, Description: flow.Description, Form: flow.Form,
		Inputs: jsonvalue.Shown(flow.Inputs), Signals: []string{}, Edges: []graphEdge{},
	}
	for _, node := range flow.Nodes {
		drawn := graphNode{
			ID: node.ID, Name: node.Name, Type: node.Type, Line: node.Line, Foreach: node.Foreach != nil,
			Parent: idOf(node.Parent), Host: idOf(node.Host), Undoes: idOf(node.Undoes),
		}
		if node.Ref.Is(plan.Text) {
			drawn.Ref = node.Ref.Text
		}
		if node.Listen != nil && node.Listen.Signal != "" {
			g.Signals = append(g.Signals, node.Listen.Signal)
		}
		g.Nodes = append(g.Nodes, drawn)
		g.Edges = append(g.Edges, edgesFrom(node)...)
	}
	slices.Sort(g.Signals)
	g.Signals = slices.Compact(g.Signals)
	return g
}

func idOf(node *plan.Node) string {
	if node == nil {
		return ""
	}
	return node.ID
}

func edgesFrom(node *plan.Node) (edges []graphEdge) {
	for _, edge := range node.Out {
		drawn := graphEdge{From: node.ID, To: edge.To.ID, Label: cmp.Or(edge.Trigger, edge.Name), Kind: "flow"}
		if edge.Trigger != "" {
			drawn.Kind = "transition"
		} else if edge.Default {
			drawn.Label = cmp.Or(drawn.Label, "otherwise")
		}
		edges = append(edges, drawn)
		if edge.Guard != nil {
			edges = append(edges, graphEdge{From: node.ID, To: edge.Guard.ID, Label: "guards " + edge.Trigger, Kind: "guard"})
		}
	}
	for _, boundary := range node.Boundaries {
		edges = append(edges, graphEdge{From: node.ID, To: boundary.ID, Kind: "boundary"})
	}
	if node.Repeat != nil {
		edges = append(edges, graphEdge{From: node.ID, To: node.Repeat.From.ID, Label: "repeat", Kind: "repeat"})
	}
	return edges
}
