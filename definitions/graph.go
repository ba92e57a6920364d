package definitions

import (
	"net/url"
	"slices"
)

// Add puts a node into the flow.
func (f *Flow) Add(node *Node) *Node {
	if f.byID == nil {
		f.byID = map[string]*Node{}
	}
	node.Index, node.KeyID = len(f.Nodes), url.PathEscape(node.ID)
	f.Nodes = append(f.Nodes, node)
	f.byID[node.ID] = node
	return node
}

// Connect adds an edge.
func Connect(from, to *Node) *Edge {
	edge := &Edge{From: from, To: to, Slot: len(to.In)}
	from.Out = append(from.Out, edge)
	to.In = append(to.In, edge)
	return edge
}

// Link derives what the scheduler looks up. A compiler calls it last.
func (f *Flow) Link() {
	for _, node := range f.Nodes {
		if node.Retry.Attempts == 0 {
			node.Retry = DefaultRetry
			if node.Kind != Task {
				node.Retry.Attempts = 1
			}
		}
		members, standbys := &f.Members, &f.Standbys
		if node.Parent != nil {
			members, standbys = &node.Parent.Members, &node.Parent.Standbys
		}
		if node.Standby {
			*standbys = append(*standbys, node)
		}
		node.Place, *members = len(*members), append(*members, node)
		f.Compensates = f.Compensates || node.Compensate != nil
		if node.Listen != nil && node.Listen.Event != "" {
			f.EventWaits = append(f.EventWaits, node)
		}
		if node.Join == JoinInclusive {
			f.InclusiveJoins = append(f.InclusiveJoins, node)
			for _, edge := range node.In {
				edge.Upstream, edge.Feeding = f.upstream(edge, false), f.upstream(edge, true)
			}
		}
	}
	f.markLoops()
}

// upstream finds the nodes from which a token can reach an edge without passing its join.
func (f *Flow) upstream(edge *Edge, spawned bool) []bool {
	marks := make([]bool, len(f.Nodes))
	for _, node := range Reach([]*Node{edge.From}, func(node *Node) []*Node {
		if node == edge.To || node.Spawns() && !spawned {
			return nil
		}
		return node.Predecessors()
	}) {
		marks[node.Index] = node != edge.To
	}
	return marks
}

// Spawns reports whether the node is a boundary that leaves its host running.
func (n *Node) Spawns() bool { return n.Host != nil && !n.Interrupts }

func (f *Flow) markLoops() {
	for _, last := range f.Nodes {
		if last.Repeat == nil {
			continue
		}
		after := Marks(Descendants(last)[1:])
		last.Repeat.Body = slices.DeleteFunc(Descendants(last.Repeat.From), func(node *Node) bool { return after[node] })
		for _, node := range last.Repeat.Body {
			if node.Loop == nil || len(last.Repeat.Body) < len(node.Loop.Repeat.Body) {
				node.Loop = last
			}
		}
	}
}

// Marks turns a list of nodes into a set.
func Marks(nodes []*Node) map[*Node]bool {
	marks := make(map[*Node]bool, len(nodes))
	for _, node := range nodes {
		marks[node] = true
	}
	return marks
}

// Predecessors returns the nodes with an edge to this one, and its host.
func (n *Node) Predecessors() []*Node {
	nodes := make([]*Node, len(n.In))
	for i, edge := range n.In {
		nodes[i] = edge.From
	}
	if n.Host != nil {
		nodes = append(nodes, n.Host)
	}
	return nodes
}

// Successors returns the nodes that this one has an edge to, or as a boundary.
func (n *Node) Successors() []*Node {
	nodes := slices.Clone(n.Boundaries)
	for _, edge := range n.Out {
		nodes = append(nodes, edge.To)
	}
	return nodes
}

// Descendants returns the given nodes and then all that they lead to.
func Descendants(nodes ...*Node) []*Node { return Reach(nodes, (*Node).Successors) }

// Ancestors returns the given nodes and then all that lead to them.
func Ancestors(nodes ...*Node) []*Node { return Reach(nodes, (*Node).Predecessors) }

// Reach returns the given nodes and then all that next leads to from them.
func Reach(from []*Node, next func(*Node) []*Node) []*Node {
	var found []*Node
	seen := map[*Node]bool{}
	visit := func(nodes []*Node) {
		for _, node := range nodes {
			if !seen[node] {
				seen[node] = true
				found = append(found, node)
			}
		}
	}
	visit(from)
	for i := 0; i < len(found); i++ {
		visit(next(found[i]))
	}
	return found
}
