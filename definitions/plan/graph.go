package plan

import "slices"

// A NodeSet holds nodes of one flow. Its zero value is empty.
type NodeSet []bool

// SetOf turns a list of nodes into a set.
func SetOf(nodes []*Node) (set NodeSet) {
	for _, node := range nodes {
		set.Add(node)
	}
	return set
}

// Has reports whether the set holds a node.
func (s NodeSet) Has(node *Node) bool { return node.Number < len(s) && s[node.Number] }

// Add puts a node into the set, and reports whether it is new there.
func (s *NodeSet) Add(node *Node) bool {
	if s.Has(node) {
		return false
	}
	if missing := node.Number + 1 - len(*s); missing > 0 {
		*s = append(*s, make([]bool, missing)...)
	}
	(*s)[node.Number] = true
	return true
}

// Spawns reports whether the node is a boundary that leaves its host running.
func (n *Node) Spawns() bool { return n.Host != nil && !n.Interrupts }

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
func Reach(from []*Node, next func(*Node) []*Node) (found []*Node) {
	var seen NodeSet
	visit := func(nodes []*Node) {
		for _, node := range nodes {
			if seen.Add(node) {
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

// A ForwardGraph is a scope's nodes without the edges that close its loops.
type ForwardGraph struct {
	// Next has, for each node, the successors that are left.
	Next     map[*Node][]*Node
	previous map[*Node][]*Node
}

// WithoutLoops returns the forward graph of a scope's members.
func WithoutLoops(members []*Node) ForwardGraph {
	graph := ForwardGraph{map[*Node][]*Node{}, map[*Node][]*Node{}}
	var seen NodeSet
	onPath := map[*Node]bool{}
	var visit func(node *Node)
	visit = func(node *Node) {
		seen.Add(node)
		onPath[node] = true
		for _, next := range node.Successors() {
			if !onPath[next] {
				graph.Next[node] = append(graph.Next[node], next)
				graph.previous[next] = append(graph.previous[next], node)
			}
			if !seen.Has(next) {
				visit(next)
			}
		}
		onPath[node] = false
	}
	for _, node := range members {
		if node.In == nil && node.Host == nil {
			visit(node)
		}
	}
	return graph
}

// After returns some nodes and then all that follow them.
func (g ForwardGraph) After(nodes ...*Node) []*Node {
	return Reach(nodes, func(node *Node) []*Node { return g.Next[node] })
}

// Before returns a node and then all that come before it.
func (g ForwardGraph) Before(node *Node) []*Node {
	return Reach([]*Node{node}, func(node *Node) []*Node { return g.previous[node] })
}
