package owner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// finish runs without faults until every run has ended.
func (w *world) finish() {
	for round := 0; ; round++ {
		w.drain()
		open := slices.DeleteFunc(slices.Clone(w.runs), func(id string) bool { return !w.nudge(id) })
		busy := len(w.requests) > 0
		w.drain()
		// Runs that are queued, or whose events are still gathering, have told nobody of themselves.
		if moved := w.advance(2 * time.Minute); len(open) == 0 && !busy && !moved {
			break
		}
		// A round fires one timer, and runs that share a rate can need hundreds.
		if round == 4000 {
			expect(len(open) > 0, "all runs have ended, and timers still fire")
			expect(false, "a run is stuck: %s%s", must(protocol.Marshal(w.askAbout(open[0], &protocol.Query{Explain: open[0]}))), w.story(w.view(open[0])))
		}
	}
	for _, p := range w.used {
		stats := w.ask(p.number, &protocol.Query{Stats: new(0)}).Stats
		expect(stats.OpenRuns == 0 && len(stats.Queues) == 0, "all runs have ended, but partition %d has %+v", p.number, stats)
	}
}

func (w *world) history(id string) (events []wire.HistoryEvent) {
	for query := (&wire.HistoryQuery{Run: id}); ; {
		page := w.askAbout(id, &protocol.Query{History: query}).History
		if events, query.Cursor = append(events, page.Events...), page.Next; page.Next == "" {
			return events
		}
	}
}

func (w *world) checkRuns() {
	byInput := map[int]string{}
	for _, id := range w.runs {
		run := w.view(id)
		w.checkHistory(run)
		if m := w.modelOf(run.Flow); m != nil && !w.operated {
			w.checkModel(m, run)
		}
		if run.Flow == "main" && !w.operated {
			expect(byInput[inputOf(run)] == "", "the input %d started two runs", inputOf(run))
			byInput[inputOf(run)] = id
		}
	}
	for n := 1; n <= w.wanted && !w.operated; n++ {
		expect(byInput[n] != "" && cmp.Or(w.accepted[n], byInput[n]) == byInput[n], "the run with the input %d is lost", n)
	}
}

func (w *world) checkHistory(run *wire.Run) {
	ended, noted := map[string]bool{}, map[string]int{}
	history := w.history(run.ID)
	w.checkTimeouts(run, history)
	for _, h := range history {
		noted[h.Type]++
		w.reach(feature(h.Type), true)
		if h.Type == "node.completed" {
			expect(!ended[h.Key], "%s completed twice", h.Key)
			ended[h.Key] = true
		}
	}
	expect(noted["run.signal"] <= w.sent[run.ID+" run.signal"], "run %s took a signal twice", run.ID)
	w.reach(overflowSkipped, strings.HasPrefix(run.Error, "skipped"))
	w.reach(overflowReplaced, strings.HasPrefix(run.Error, "replaced"))
	for id, node := range run.Nodes {
		expect(node.Remaining >= 0 && (node.Status.Ended() || node.Status == wire.Pending), "the run %s is %s, and its node %s is %+v", run.ID, run.Status, id, node)
		if run.Status == wire.Completed && run.Flow != w.other && !strings.HasSuffix(id, ":undo") {
			if node.Remaining != 0 || !node.Status.Ended() {
				expect(false, "the run has completed, and its node %s is %+v%s", id, node, w.story(run))
			}
		}
	}
}

func (w *world) checkModel(m *model, run *wire.Run) {
	var told []string
	for _, event := range w.heard[run.ID] {
		if event.Node == "" {
			told = append(told, event.Event)
		}
	}
	slices.Sort(told)
	results, status := m.evaluate(inputOf(run))
	expect(run.Status == status, "run %s is %s (%s), and the model says %s", run.ID, run.Status, run.Error, status)
	expect(slices.Equal(told, []string{string(status), "started"}), "run %s is %s, and told of %v", run.ID, status, told)
	for i, want := range results {
		got, node := run.Nodes[m.nodes[i].id], m.nodes[i]
		output := cmp.Or(string(got.Output), "null")
		expect(got.Status == want.status && output == want.output, "node %s of run %s is %s with %s, and the model says %+v", node.id, run.ID, got.Status, output, want)
		w.reachNode(m, node, got)
		if got.Status == wire.Completed && node.items != 0 {
			expect(got.Undone == (node.undoes && status == wire.Failed), "node %s of the %s run %s: undone is %v", node.id, status, run.ID, got.Undone)
		}
		if node.join == "any" && len(node.needs) > 0 && got.Status == wire.Completed && !node.inLoop {
			expect(slices.ContainsFunc(node.needs, func(need int) bool {
				before := run.Nodes[m.nodes[need].id]
				return results[need].goesOn && before.Ended.Before(got.Queued)
			}), "node %s of run %s began before any predecessor had completed", node.id, run.ID)
		}
	}
}

// heal mends the broken nodes and retries. What nobody meddled with must then end as the model says.
func (w *world) heal() {
	w.main.healed, w.child.healed = true, true
	for _, action := range []wire.Action{wire.Retry, wire.Cancel} {
		before := map[string]*wire.Run{}
		for _, id := range w.runs {
			if run := w.view(id); run.Status == wire.Failed && (action == wire.Cancel || run.Parent == "") {
				before[id] = run
				w.command(wire.Command{Action: action, Run: id})
			}
		}
		w.finish()
		for _, id := range slices.Sorted(maps.Keys(before)) {
			was, is := before[id], w.view(id)
			if action == wire.Cancel || w.operated {
				w.checkHistory(is)
				continue
			}
			_, status := w.main.evaluate(inputOf(is))
			expect(is.Status == status, "run %s is %s after a retry, and the model says %s: %s", id, is.Status, status, is.Error)
			undone := slices.ContainsFunc(slices.Collect(maps.Keys(was.Nodes)), func(node string) bool { return strings.HasSuffix(node, ":undo") })
			for name, node := range was.Nodes {
				if node.Status == wire.Completed && !undone && w.main.passes == 1 {
					expect(is.Nodes[name].Ended.Equal(node.Ended), "the retry of %s ran %s again", id, name)
				}
			}
		}
	}
}

// story is a run's flow and history, for whoever looks into a failure.
func (w *world) story(run *wire.Run) string {
	source := w.ask(protocol.FlowPartition(run.Flow), &protocol.Query{Flow: &protocol.FlowQuery{Flow: run.Flow, Version: run.Version}}).Source.Source
	lines := []string{"", strings.Join(strings.Fields(string(source)), " ")}
	for _, h := range w.history(run.ID) {
		lines = append(lines, fmt.Sprintln(h.Type, cmp.Or(strings.TrimPrefix(h.Key, run.ID), h.Node), h.Detail, h.Error))
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\n\n", "\n")
}
