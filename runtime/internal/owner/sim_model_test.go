package owner

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions/flowfile"
	"github.com/braidflow/braid/runtime/wire"
)

// The model shares no code with the scheduler. It evaluates a random graph from top to bottom,
// and each output is a checksum of the node's inputs, so one that starts early changes all that follow.

type modelNode struct {
	id, kind, join string
	needs          []int
	// skipIn is the pass in which the node's condition is false; -1 is all.
	skipIn int
	// flaky is how many attempts fail; a broken node fails until it is healed.
	flaky                        int
	broken, continues, undoes    bool
	items                        int
	rated, cached, inLoop, after bool
}

type model struct {
	id    string
	nodes []modelNode
	// The node loopEnd repeats from loopStart until it has made passes.
	loopStart, loopEnd, passes int
	child                      *model
}

func (m *model) descendants(of int) []bool {
	marks := make([]bool, len(m.nodes))
	for i, node := range m.nodes {
		marks[i] = i == of || slices.ContainsFunc(node.needs, func(need int) bool { return marks[need] })
	}
	return marks
}

func (w *world) randomModel(id string, size int, child *model) *model {
	m := &model{id: id, child: child, passes: 1, loopEnd: -1}
	kinds := []string{"func", "func", "func", "func", "func", "set", "sleep"}
	if child != nil {
		kinds = append(kinds, "signal", "event", "human", "flow", "flow")
	}
	for i := range size {
		node := modelNode{id: fmt.Sprint("n", i), kind: pick(w, kinds), join: pick(w, []string{"all", "all", "all", "any", "always"}), items: -1}
		for need := range i {
			if w.chance(150 / (i + 1)) {
				node.needs = append(node.needs, need)
			}
		}
		m.nodes = append(m.nodes, node)
	}
	if w.chance(35) {
		m.loopStart, m.passes = w.random.IntN(size), 2+w.random.IntN(2)
		body := m.descendants(m.loopStart)
		for m.loopEnd = w.random.IntN(size); !body[m.loopEnd]; {
			m.loopEnd = w.random.IntN(size)
		}
		for i, after := range m.descendants(m.loopEnd) {
			m.nodes[i].after = after && i != m.loopEnd
			m.nodes[i].inLoop = body[i] && !m.nodes[i].after
		}
	}
	for i := range m.nodes {
		w.decorate(m, &m.nodes[i])
	}
	return m
}

func (w *world) decorate(m *model, node *modelNode) {
	// These would make the result depend on timing.
	if node.after && node.join == "any" {
		node.join = "all"
	}
	if node.inLoop && node.kind == "flow" {
		node.kind = "func"
	}
	if w.chance(15) {
		if node.skipIn = -1; node.inLoop {
			node.skipIn = 1 + w.random.IntN(m.passes)
		}
	}
	node.undoes = w.chance(15)
	if node.kind == "func" || node.kind == "flow" {
		if node.continues = w.chance(15); w.chance(20) {
			node.items = w.random.IntN(4)
		}
	}
	if node.kind == "func" {
		node.flaky, node.rated = pick(w, []int{0, 0, 0, 1, 2}), w.chance(10)
		node.broken = !node.inLoop && w.chance(8)
		node.cached = !node.undoes && w.chance(10)
	}
}

func (m *model) file() flowfile.Flow {
	flow := flowfile.Flow{ID: m.id, Nodes: map[string]flowfile.Node{}}
	for i, node := range m.nodes {
		spec := flowfile.Node{Type: node.kind, Join: node.join}
		seen := []any{"${input.n}"}
		for _, need := range node.needs {
			if spec.Needs = append(spec.Needs, m.nodes[need].id); node.join != "any" {
				seen = append(seen, "${nodes."+m.nodes[need].id+"}")
			}
		}
		if node.inLoop {
			seen = append(seen, "${pass}")
		}
		if node.items >= 0 {
			spec.Foreach, spec.Parallel, seen = []int{7, 8, 9}[:node.items], 2, append(seen, "${item}")
		}
		switch node.kind {
		case "func":
			spec.Ref, spec.With, spec.Retry = pick2(i, "work", "other"), seen, &flowfile.Retry{Attempts: 3, Delay: "50ms"}
		case "set":
			spec.With = i
		case "sleep":
			spec.With = map[string]any{"for": "200ms"}
		case "signal":
			spec.Type, spec.With = "wait", map[string]any{"signal": node.id}
		case "event":
			spec.Type, spec.With = "wait", map[string]any{"event": "wake", "match": map[string]any{"n": "${input.n}"}}
		case "flow":
			spec.Ref, spec.With = m.child.id, map[string]any{"n": "${input.n}"}
		}
		switch {
		case node.skipIn < 0:
			spec.When = "input.n < 0"
		case node.skipIn > 0:
			spec.When = fmt.Sprint("pass != ", node.skipIn)
		}
		if node.continues {
			spec.OnError = "continue"
		}
		if node.undoes {
			spec.Compensate = &flowfile.Node{Type: "func", Ref: "undo"}
		}
		if node.rated {
			spec.Rate = &flowfile.Rate{Limit: 2, Per: "300ms"}
		}
		if node.cached {
			spec.Cache = &flowfile.Cache{For: "1m"}
		}
		if i == m.loopEnd {
			spec.Repeat = &flowfile.Repeat{From: m.nodes[m.loopStart].id, While: fmt.Sprint("pass < ", m.passes)}
		}
		flow.Nodes[node.id] = spec
	}
	flow.Output = "${input.n}"
	return flow
}

func pick2(i int, even, odd string) string { return []string{even, odd}[i%2] }

// checksum is what a func node returns. Some are long enough to be stored apart from their page.
func checksum(node string, with []byte) string {
	sum := crc32.ChecksumIEEE(append([]byte(node), with...))
	return fmt.Sprintf(`"%x%s"`, sum, strings.Repeat("-", int(sum%8/7)*300))
}

type modelResult struct {
	status wire.Status
	output string
	// goesOn is set if successors count the node as completed.
	goesOn bool
}

// evaluate returns how each node of a run ends, and how the run does.
func (m *model) evaluate(n int) (results []modelResult, status wire.Status) {
	for pass := 1; ; pass++ {
		results, status = nil, wire.Completed
		for _, node := range m.nodes {
			result := m.evaluateNode(node, n, pass, results)
			if results = append(results, result); result.status == wire.Failed && !result.goesOn {
				status = wire.Failed
			}
		}
		if pass == m.passes || results[m.loopEnd].status != wire.Completed {
			return results, status
		}
	}
}

func (m *model) evaluateNode(node modelNode, n, pass int, before []modelResult) modelResult {
	var done, skipped int
	seen := []json.RawMessage{json.RawMessage(fmt.Sprint(n))}
	for _, need := range node.needs {
		if before[need].goesOn {
			done++
		} else if before[need].status == wire.Skipped {
			skipped++
		}
		if node.join != "any" {
			seen = append(seen, json.RawMessage(before[need].output))
		}
	}
	switch all := len(node.needs); {
	case all == 0, node.join == "always", node.join == "any" && done > 0, done > 0 && done+skipped == all:
	case skipped == all:
		return modelResult{status: wire.Skipped, output: "null"}
	default:
		return modelResult{status: wire.Pending, output: "null"}
	}
	if node.skipIn < 0 || node.skipIn == pass {
		return modelResult{status: wire.Skipped, output: "null"}
	}
	if node.inLoop {
		seen = append(seen, json.RawMessage(fmt.Sprint(pass)))
	}
	if node.items < 0 {
		return m.work(node, n, seen)
	}
	result, outputs := modelResult{status: wire.Completed, goesOn: true}, []string{}
	for i := range node.items {
		item := m.work(node, n, append(slices.Clip(seen), json.RawMessage(fmt.Sprint(7+i))))
		if outputs = append(outputs, item.output); item.status == wire.Failed {
			result = item
		}
	}
	if result.goesOn {
		result.output = "[" + strings.Join(outputs, ",") + "]"
	}
	return result
}

func (m *model) work(node modelNode, n int, seen []json.RawMessage) modelResult {
	result := modelResult{status: wire.Completed, goesOn: true}
	fails := node.broken
	switch node.kind {
	case "func":
		result.output = checksum(node.id, must(json.Marshal(seen)))
	case "set":
		result.output = strings.TrimPrefix(node.id, "n")
	case "sleep":
		result.output = "null"
	case "flow":
		_, status := m.child.evaluate(n)
		result.output, fails = fmt.Sprint(n), status == wire.Failed
	default:
		result.output = fmt.Sprintf(`{"n":%d}`, n)
	}
	if fails {
		return modelResult{status: wire.Failed, output: "null", goesOn: node.continues}
	}
	return result
}
