package yamlflow

import (
	"math/big"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
)

var nodeKeys = slices.Concat(workKeys, []string{"needs", "when", "join", "foreach", "parallel", "repeat", "compensate"})

func (p *parser) readDAG(nodes *yaml.Node) *ancestry {
	entries := p.pairs(nodes, "nodes")
	if nodes != nil && nodes.Kind == yaml.MappingNode && (len(entries) == 0 || len(entries) > definitions.MaxNodes) {
		p.fault(nodes, "a flow has 1 to %d nodes, not %d", definitions.MaxNodes, len(entries))
		return nil
	}
	for _, entry := range entries {
		p.flow.Add(&plan.Node{ID: p.id(entry.key), Line: entry.key.Line})
	}
	sections := make([]section, len(entries))
	for i, entry := range entries {
		node := p.flow.Nodes[i]
		p.within = node.ID
		sections[i] = p.section(entry.value, "the node "+quote(node.ID), nodeKeys...)
		p.readNode(node, sections[i])
	}
	p.within = ""
	order := p.sort(sections)
	p.checkLoops(order, sections)
	return order
}

func quote(id string) string { return `"` + id + `"` }

func (p *parser) readNode(node *plan.Node, s section) {
	needed := map[*plan.Node]bool{}
	for _, need := range elements(s.keys["needs"]) {
		if from := p.named(need); from != nil && !needed[from] {
			needed[from] = true
			plan.Connect(from, node)
		}
	}
	if len(node.In) == 0 {
		p.flow.Starts = append(p.flow.Starts, node)
	}
	node.Join = plan.Join(p.choice(s.keys["join"], "all", "any", "always"))

	pl := inRun
	pl.node = node
	afterwards := pl
	afterwards.self = true
	node.When = p.condition(s.keys["when"], pl)
	if s.keys["repeat"] != nil && p.countRepeat(s.keys["repeat"]) {
		r := p.section(s.keys["repeat"], "repeat", "from", "while", "max")
		const defaultPasses = 1000
		node.Repeat = &plan.Repeat{
			From:  node,
			While: p.condition(p.required(r, "while"), afterwards),
			Max:   p.count(r.keys["max"], defaultPasses),
		}
		if from := p.named(r.keys["from"]); from != nil {
			node.Repeat.From = from
		}
	}
	if s.keys["foreach"] != nil {
		node.Foreach = &plan.Foreach{Items: p.bare(s.keys["foreach"], pl), Parallel: p.count(s.keys["parallel"], 0)}
		if node.Foreach.Items.Fixed() {
			_, err := jsonvalue.List(constantOf(node.Foreach.Items))
			p.check(s.keys["foreach"], err)
		}
		pl = pl.plus("item", "index")
		afterwards = afterwards.plus("item", "index")
	} else {
		p.refuse(s, "is for nodes with foreach", "parallel")
	}
	p.readWork(node, s, pl)
	if undo := s.keys["compensate"]; undo != nil {
		// A colon cannot be in a user's id.
		node.Compensate = p.flow.Add(&plan.Node{ID: node.ID + ":undo", Line: undo.Line, Undoes: node})
		p.readWork(node.Compensate, p.section(undo, "compensate", workKeys...), afterwards)
	}
}

// countRepeat keeps to the limit, since each loop is compared with every other and lists its body.
func (p *parser) countRepeat(at *yaml.Node) (allowed bool) {
	p.repeats++
	if p.repeats == definitions.MaxRepeats+1 {
		p.fault(at, "a flow has at most %d repeats; move some into child flows", definitions.MaxRepeats)
	}
	return p.repeats <= definitions.MaxRepeats
}

func (p *parser) named(id *yaml.Node) *plan.Node {
	if id == nil {
		return nil
	}
	node := p.flow.Node(id.Value)
	if node == nil || node.Undoes != nil {
		p.fault(id, "there is no node %q%s", id.Value, p.suggest(id.Value, p.nodeIDs()))
		return nil
	}
	return node
}

// An ancestry answers which nodes come before which. A nil one, for a graph that may cycle, allows everything.
type ancestry struct {
	sorted []*plan.Node
	before []big.Int
}

// sort orders the nodes by their edges, and spells out each cycle that prevents it.
func (p *parser) sort(sections []section) *ancestry {
	const open, closed = 1, 2
	order := &ancestry{}
	acyclic := true
	state := make([]uint8, len(p.flow.Nodes))
	var path []*plan.Node
	var visit func(node *plan.Node)
	visit = func(node *plan.Node) {
		state[node.Number] = open
		path = append(path, node)
		for _, edge := range node.In {
			switch state[edge.From.Number] {
			case 0:
				visit(edge.From)
			case open:
				acyclic = false
				p.cycle(sections[node.Number].keys["needs"], path, edge.From)
			}
		}
		state[node.Number] = closed
		path = path[:len(path)-1]
		order.sorted = append(order.sorted, node)
	}
	for _, node := range p.flow.Nodes {
		if state[node.Number] == 0 {
			visit(node)
		}
	}
	if !acyclic {
		return nil
	}
	return order
}

func (p *parser) cycle(at *yaml.Node, path []*plan.Node, first *plan.Node) {
	if len(p.faults) >= maxFaults {
		return
	}
	ids := []string{first.ID}
	for _, node := range slices.Backward(path[slices.Index(path, first):]) {
		ids = append(ids, node.ID)
	}
	p.within = ids[1]
	p.fault(at, "cycle: %s; remove one of these needs, or use repeat for a loop", strings.Join(ids, " -> "))
	p.within = ""
}

func (a *ancestry) precedes(ancestor, node *plan.Node) bool {
	if a == nil || len(node.In) > 0 && node.In[0].From == ancestor {
		return true
	}
	if a.before == nil {
		a.before = make([]big.Int, len(a.sorted))
		for _, n := range a.sorted {
			set := &a.before[n.Number]
			for _, edge := range n.In {
				set.Or(set, &a.before[edge.From.Number]).SetBit(set, edge.From.Number, 1)
			}
		}
	}
	return a.before[node.Number].Bit(ancestor.Number) == 1
}

func (a *ancestry) sees(pl place, node *plan.Node) bool {
	return pl.node == nil || pl.self && node == pl.node || a.precedes(node, pl.node)
}

// checkLoops requires each repeat to go backwards, and any two to be nested or apart.
func (p *parser) checkLoops(order *ancestry, sections []section) {
	if order == nil {
		return
	}
	reaches := func(from, to *plan.Node) bool { return from == to || order.precedes(from, to) }
	var loops []*plan.Node
	for i, s := range sections {
		last := p.flow.Nodes[i]
		if last.Repeat == nil {
			continue
		}
		p.within = last.ID
		if !reaches(last.Repeat.From, last) {
			p.fault(s.keys["repeat"], "a repeat goes back to the node itself or an ancestor, and %q is neither",
				last.Repeat.From.ID)
		}
		for _, other := range loops {
			overlap := reaches(last.Repeat.From, other) && reaches(other.Repeat.From, last)
			if overlap && !reaches(last, other) && !reaches(other, last) {
				p.fault(s.keys["repeat"],
					"this repeat and that of %q would each restart the other; join them in one node that repeats", other.ID)
			}
		}
		loops = append(loops, last)
	}
	p.within = ""
}
