package flowtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// A check compares one thing about a run with what the file says.
type check func(*play, *wire.Run)

// readExpect reads expectations. The last of a case lets time pass first, unless it expects an open run.
func (f *file) readExpect(node *yaml.Node, last bool) func(*play) error {
	keys := f.Section(node, "expect",
		"runs", "run", "status", "state", "input", "output", "variables", "error", "took", "nodes", "calls", "inbox")
	var status wire.Status
	if keys["status"] != nil || last {
		status = wire.Status(f.Choice(keys["status"], "completed", "failed", "cancelled", "running", "paused", "queued"))
	}
	// A state machine that rests in a state has not ended.
	if state := f.flows[0].Node(f.Text(keys["state"])); keys["status"] == nil && state != nil && state.Kind == plan.State {
		status = ""
	}
	checks := f.runChecks(keys)
	for id, expected := range f.Pairs(keys["nodes"], "nodes") {
		f.node(id, f.flows[:1])
		checks = append(checks, f.nodeChecks(id.Value, expected)...)
	}
	runs, number := f.Count(keys["runs"]), f.Count(keys["run"])
	return func(p *play) error {
		waits := last && status.Ended()
		if waits && !slices.ContainsFunc(p.flow.Triggers, func(t *plan.Trigger) bool { return t.Schedule != nil }) {
			p.advanceUntil(func() bool { return false })
		}
		if got := len(p.Runs(p.flow.ID)); keys["runs"] != nil && got != runs {
			p.failf(keys["runs"].Line, "%d runs have started, not %d", got, runs)
		}
		if keys["runs"] != nil && len(keys) == 1 && (runs == 0 || !last) {
			return nil
		}
		id, err := p.runID(number)
		if err == nil && waits {
			_, err = p.Wait(id)
		}
		if err != nil {
			return err
		}
		run := must(p.Get(id))
		if status != "" && run.Status != status {
			err = fmt.Errorf("the run is %s, not %s", run.Status, status)
			if why := cmp.Or(run.Error, p.waits(id)); why != "" && why != string(run.Status) {
				err = fmt.Errorf("%w: %s", err, why)
			}
			return err
		}
		for _, check := range checks {
			check(p, run)
		}
		return nil
	}
}

func (f *file) runChecks(keys map[string]*yaml.Node) []check {
	took := f.Duration(keys["took"])
	for _, id := range slices.Concat(f.Elements(keys["calls"]), f.Elements(keys["inbox"])) {
		f.node(id, f.flows)
	}
	return []check{
		f.equal(keys["state"], "the state", func(_ *play, run *wire.Run) any { return run.State }),
		f.equal(keys["input"], "the input", func(_ *play, run *wire.Run) any { return run.Input }),
		f.equal(keys["output"], "the output", func(_ *play, run *wire.Run) any { return run.Output }),
		f.equal(keys["variables"], "the variables", func(_ *play, run *wire.Run) any { return run.Variables }),
		f.contains(keys["error"], "the error", func(run *wire.Run) string { return run.Error }),
		f.equal(keys["calls"], "the list of calls", func(p *play, run *wire.Run) any {
			nodes := []string{}
			for _, call := range p.callsOf(run, "") {
				nodes = append(nodes, call.Node)
			}
			return nodes
		}),
		f.equal(keys["inbox"], "the inbox", func(p *play, run *wire.Run) any {
			nodes := []string{}
			for _, item := range p.Inbox(wire.InboxFilter{Run: run.ID}) {
				nodes = append(nodes, item.Node)
			}
			return nodes
		}),
		func(p *play, run *wire.Run) {
			if got := cmp.Or(run.Ended, p.Now()).Sub(run.Created).Round(time.Second); keys["took"] != nil && got != took.Round(time.Second) {
				p.failf(keys["took"].Line, "the run took %v, not %v", got, took)
			}
		},
	}
}

func (f *file) nodeChecks(id string, node *yaml.Node) []check {
	keys := map[string]*yaml.Node{"status": node}
	if node.Kind != yaml.ScalarNode {
		keys = f.Section(node, "what is expected of a node", "status", "output", "error", "attempts", "calls", "ref", "with")
	}
	f.Choice(keys["status"], "pending", "queued", "running", "waiting", "completed", "failed", "skipped", "cancelled")
	lastCall := func(p *play, run *wire.Run) Call {
		calls := append([]Call{{}}, p.callsOf(run, id)...)
		return calls[len(calls)-1]
	}
	of := " of " + id
	return []check{
		f.equal(keys["status"], "the status"+of, func(_ *play, run *wire.Run) any { return cmp.Or(run.Nodes[id].Status, wire.Pending) }),
		f.equal(keys["output"], "the output"+of, func(_ *play, run *wire.Run) any { return run.Nodes[id].Output }),
		f.equal(keys["attempts"], "the number of attempts"+of, func(_ *play, run *wire.Run) any { return run.Nodes[id].Attempts }),
		f.equal(keys["calls"], "the number of calls"+of, func(p *play, run *wire.Run) any { return len(p.callsOf(run, id)) }),
		f.equal(keys["ref"], "the ref"+of, func(p *play, run *wire.Run) any { return lastCall(p, run).Ref }),
		f.equal(keys["with"], `the "with"`+of, func(p *play, run *wire.Run) any { return lastCall(p, run).With }),
		f.contains(keys["error"], "the error"+of, func(run *wire.Run) string { return run.Nodes[id].Error }),
	}
}

// callsOf lists the calls of a run, or of one of its nodes.
func (p *play) callsOf(run *wire.Run, node string) []Call {
	return slices.DeleteFunc(slices.Clone(p.Calls), func(call Call) bool {
		return call.Run != run.ID || cmp.Or(node, call.Node) != call.Node
	})
}

// equal compares values as JSON with sorted keys.
func (f *file) equal(expected *yaml.Node, what string, actual func(*play, *wire.Run) any) check {
	want := f.json(expected)
	return func(p *play, run *wire.Run) {
		if expected == nil {
			return
		}
		got := must(jsonvalue.Encode(must(jsonvalue.Decode(must(protocol.Marshal(actual(p, run)))))))
		if string(got) != string(want) {
			p.failf(expected.Line, "%s is %.2000s, not %.2000s", what, got, want)
		}
	}
}

func (f *file) contains(expected *yaml.Node, what string, actual func(*wire.Run) string) check {
	want := f.Text(expected)
	return func(p *play, run *wire.Run) {
		if got := actual(run); !strings.Contains(got, want) {
			p.failf(expected.Line, "%s is %q, and does not contain %q", what, got, want)
		}
	}
}
