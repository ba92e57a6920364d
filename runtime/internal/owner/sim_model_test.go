package owner

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/braidflow/braid/runtime/wire"
)

// The model shares no code with the scheduler. It evaluates a random graph from top to bottom,
// and each output is a checksum of the node's inputs, so one that starts early changes all that follow.

type modelNode struct {
	id, kind, join, hit string
	needs               []int
	// skipIn is the pass in which the node's condition is false; -1 is all.
	skipIn int
	// flaky is how many attempts fail; a broken node fails until it is healed.
	flaky  int
	broken bool
	// The service behind a callback may be slow, or hang on the first attempt.
	slow, hangs               bool
	timeout, queueTimeout     time.Duration
	items, rateKeys           int
	continues, undoes, cached bool
	inLoop, after             bool
}

// isTask includes the kind for which no worker subscribes.
func (node modelNode) isTask() bool {
	return node.kind == "unserved" || slices.Contains(servedTypes, node.kind)
}

func (node modelNode) mayFail() bool {
	return node.broken || node.kind == "unserved" || node.hit == "unique"
}

type model struct {
	id    string
	nodes []modelNode
	// The node loopEnd repeats from loopStart until it has made passes.
	loopStart, loopEnd, passes int
	child                      *model
	healed                     bool
}

// checksum is what a task returns. Some are long enough to be stored apart from their page.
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
	fails := node.broken && !m.healed
	switch node.kind {
	case "func":
		result.output = checksum(node.id, must(json.Marshal(seen)))
	case "http", "mq":
		result.output = checksum(node.id, fmt.Appendf(nil, `{"body":%s,"mode":"callback"}`, must(json.Marshal(seen))))
	case "unserved":
		fails = true
	case "decide":
		result.output, fails = decide(node.hit, n, must(json.Marshal(seen)))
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

func decide(hit string, n int, seen []byte) (output string, fails bool) {
	var matches []string
	if n%2 == 0 {
		matches = append(matches, fmt.Sprintf(`["even",%s]`, seen))
	}
	if n >= 2 {
		matches = append(matches, fmt.Sprintf(`["many",%s]`, seen))
	}
	if hit == "collect" {
		return "[" + strings.Join(matches, ",") + "]", false
	}
	return append(matches, "null")[0], hit == "unique" && len(matches) > 1
}
