package owner

import (
	"fmt"
	"slices"
	"time"

	"github.com/braidflow/braid/definitions/flowfile"
)

const (
	rateLimit  = 2
	ratePeriod = 300 * time.Millisecond
)

func (m *model) descendants(of int) []bool {
	affected := make([]bool, len(m.nodes))
	for i, node := range m.nodes {
		affected[i] = i == of || slices.ContainsFunc(node.needs, func(need int) bool { return affected[need] })
	}
	return affected
}

func (w *world) randomModel(id string, size int, child *model) *model {
	m := &model{id: id, child: child, passes: 1, loopEnd: -1}
	kinds := []string{"func", "func", "func", "func", "func", "func", "http", "mq", "set", "sleep", "decide"}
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
	if node.inLoop && node.kind == "flow" && slices.ContainsFunc(m.child.nodes, modelNode.mayFail) {
		node.kind = "func"
	}
	if w.chance(15) {
		if node.skipIn = -1; node.inLoop {
			node.skipIn = 1 + w.random.IntN(m.passes)
		}
	}
	node.undoes = w.chance(15)
	if node.isTask() || node.kind == "flow" || node.kind == "decide" {
		if node.continues = w.chance(15); w.chance(20) || node.kind == "flow" && w.chance(30) {
			node.items = w.random.IntN(4)
		}
	}
	switch {
	case node.kind == "signal" || node.kind == "event":
		if node.cached = !node.undoes && w.chance(10); w.chance(20) {
			node.items = w.random.IntN(3)
		}
	case node.kind == "decide":
		node.cached = !node.undoes && w.chance(10)
		if node.hit = pick(w, []string{"first", "collect"}); !node.inLoop && w.chance(35) {
			node.hit = "unique"
		}
	case node.isTask():
		w.decorateTask(node)
	}
	if w.operated && node.kind != "set" && node.kind != "sleep" && node.kind != "decide" && w.chance(15) {
		node.timeout = pick(w, []time.Duration{20 * time.Millisecond, 300 * time.Millisecond})
	}
}

func (w *world) decorateTask(node *modelNode) {
	node.flaky, node.cached = pick(w, []int{0, 0, 0, 1, 2}), !node.undoes && w.chance(20)
	node.broken = !node.inLoop && w.chance(8)
	node.rateKeys = pick(w, []int{0, 0, 0, 0, 0, 0, 0, 0, 1, 2})
	if w.chance(30) {
		node.queueTimeout = longQueueTimeout
	}
	switch {
	case node.kind == "func" && !node.inLoop && w.chance(5):
		node.kind, node.queueTimeout = "unserved", 150*time.Millisecond
	case w.operated && w.chance(15):
		node.queueTimeout = pick(w, []time.Duration{10 * time.Millisecond, 200 * time.Millisecond})
	case node.kind == "func":
	case w.chance(25):
		node.hangs, node.timeout = true, longTimeout
	default:
		node.slow = w.chance(30)
	}
}

func (m *model) file() flowfile.Flow {
	flow := flowfile.Flow{ID: m.id, Nodes: map[string]flowfile.Node{}, Output: "${input.n}"}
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
		if i == m.loopEnd {
			spec.Repeat = &flowfile.Repeat{From: m.nodes[m.loopStart].id, While: fmt.Sprint("pass < ", m.passes)}
		}
		m.writeWork(&spec, i, seen)
		if node.writeOptions(&spec); node.cached && i%2 == 0 {
			// This key tells apart all that the node sees, as the default does.
			for _, value := range seen {
				spec.Cache.Key += value.(string) + "|"
			}
		}
		flow.Nodes[node.id] = spec
	}
	return flow
}

type object = map[string]any

func (m *model) writeWork(spec *flowfile.Node, i int, seen []any) {
	switch node := m.nodes[i]; node.kind {
	case "func", "unserved":
		spec.Ref, spec.With = []string{"work", "other"}[i%2], seen
	case "http":
		spec.Ref, spec.With = "http://service.test/jobs", object{"mode": "callback", "body": seen}
	case "mq":
		spec.Ref, spec.With = "jobs", object{"mode": "callback", "body": seen}
	case "set":
		spec.With = i
	case "sleep":
		spec.With = object{"for": "200ms"}
	case "decide":
		spec.With = object{"hit": node.hit, "rules": []object{
			{"when": "input.n % 2 == 0", "then": []any{"even", seen}},
			{"when": "input.n >= 2", "then": []any{"many", seen}},
		}}
	case "signal":
		spec.Type, spec.With = "wait", object{"signal": node.id}
	case "event":
		spec.Type, spec.With = "wait", object{"event": "wake", "match": object{"n": "${input.n}"}, "lookback": []string{"1h", "100ms"}[i%2]}
	case "flow":
		spec.Ref, spec.With = m.child.id, object{"n": "${input.n}"}
	}
}

func (node modelNode) writeOptions(spec *flowfile.Node) {
	switch {
	case node.skipIn < 0:
		spec.When = "input.n < 0"
	case node.skipIn > 0:
		spec.When = fmt.Sprint("pass != ", node.skipIn)
	}
	if node.isTask() {
		spec.Retry = &flowfile.Retry{Attempts: 3, Delay: "50ms"}
	}
	if node.timeout > 0 {
		spec.Timeout = node.timeout.String()
	}
	if node.queueTimeout > 0 {
		spec.QueueTimeout = node.queueTimeout.String()
	}
	if node.continues {
		spec.OnError = "continue"
	}
	if node.undoes {
		spec.Compensate = &flowfile.Node{Type: "func", Ref: "undo"}
	}
	if node.rateKeys > 0 {
		spec.Rate = &flowfile.Rate{Key: keyOf(node.rateKeys), Limit: rateLimit, Per: ratePeriod.String()}
	}
	if node.cached {
		spec.Cache = &flowfile.Cache{For: "1m"}
	}
}

// keyOf spreads runs over a number of keys by their input.
func keyOf(keys int) string {
	if keys == 1 {
		return ""
	}
	return fmt.Sprintf("${input.n %% %d}", keys)
}
