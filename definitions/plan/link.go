package plan

import (
	"net/url"
	"slices"
)

// Add gives a node the next number, and puts it into the flow.
func (f *Flow) Add(node *Node) *Node {
	if f.byID == nil {
		f.byID = map[string]*Node{}
	}
	node.Number = len(f.Nodes)
	node.KeyID = url.PathEscape(node.ID)
	f.Nodes = append(f.Nodes, node)
	f.byID[node.ID] = node
	return node
}

// Connect adds an edge.
func Connect(from, to *Node) *Edge {
	edge := &Edge{From: from, To: to, Position: len(to.In)}
	from.Out = append(from.Out, edge)
	to.In = append(to.In, edge)
	return edge
}

// Link derives what the scheduler looks up, once the graph is whole.
func (f *Flow) Link() {
	for _, node := range f.Nodes {
		members := &f.Members
		eventStarts := &f.EventStarts
		if node.Parent != nil {
			members = &node.Parent.Members
			eventStarts = &node.Parent.EventStarts
		}
		node.Place = len(*members)
		*members = append(*members, node)
		if node.EventStart {
			*eventStarts = append(*eventStarts, node)
		}
		if node.Compensate != nil {
			f.Compensates = true
		}
		if node.Listen != nil && node.Listen.Event != "" {
			f.EventWaits = append(f.EventWaits, node)
		}
		if node.Join == JoinInclusive {
			f.InclusiveJoins = append(f.InclusiveJoins, node)
			for _, edge := range node.In {
				edge.Upstream = upstream(edge, false)
				edge.Feeding = upstream(edge, true)
			}
		}
		if node.Repeat != nil {
			linkLoop(node)
		}
	}
}

// upstream finds the nodes from which a token can reach an edge without passing its join.
func upstream(edge *Edge, spawned bool) NodeSet {
	reached := Reach([]*Node{edge.From}, func(node *Node) []*Node {
		if node == edge.To || node.Spawns() && !spawned {
			return nil
		}
		return node.Predecessors()
	})
	return SetOf(slices.DeleteFunc(reached, func(node *Node) bool { return node == edge.To }))
}

func linkLoop(last *Node) {
	after := SetOf(Descendants(last)[1:])
	last.Repeat.Body = slices.DeleteFunc(Descendants(last.Repeat.From), after.Has)
	for _, node := range last.Repeat.Body {
		if node.Loop == nil || len(last.Repeat.Body) < len(node.Loop.Repeat.Body) {
			node.Loop = last
		}
	}
}
