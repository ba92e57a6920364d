package owner

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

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
		if moved := w.advance(2 * wire.DefaultLease); len(open) == 0 && !busy && !moved {
			break
		}
		// A round fires one timer, and runs that share a rate can need hundreds.
		if round == 4000 {
			partition, _ := wire.RunPartition(open[0])
			expect(false, "a run is stuck: %s%s", must(wire.Marshal(w.ask(partition, &wire.Query{Explain: open[0]}))), w.story(w.view(open[0])))
		}
	}
	for _, p := range w.used {
		stats := w.ask(p.number, &wire.Query{Stats: new(0)}).Stats
		expect(stats.OpenRuns == 0 && len(stats.Queues) == 0, "all runs have ended, but partition %d has %+v", p.number, stats)
	}
}

func (w *world) history(id string) []wire.Happening {
	partition, _ := wire.RunPartition(id)
	return w.ask(partition, &wire.Query{History: &wire.HistoryQuery{Run: id}}).History.Events
}

func (w *world) checkRuns() {
	byInput := map[int]string{}
	var gathered []int
	for _, id := range w.runs {
		run := w.view(id)
		w.checkHistory(run)
		switch {
		case run.Flow == "burst":
			var input struct{ Events []int }
			check(wire.Unmarshal(run.Input, &input))
			gathered = append(gathered, input.Events...)
		case w.operated:
		case run.Flow == "main":
			expect(byInput[inputOf(run)] == "", "the input %d started two runs", inputOf(run))
			byInput[inputOf(run)] = id
			w.checkModel(w.main, run)
		default:
			w.checkModel(w.child, run)
		}
	}
	for n := 1; n <= w.wanted && !w.operated; n++ {
		expect(byInput[n] != "" && cmp.Or(w.accepted[n], byInput[n]) == byInput[n], "the run with the input %d is lost", n)
	}
	var emitted []int
	for _, event := range w.events {
		if event.Name == "burst" {
			emitted = append(emitted, must(strconv.Atoi(string(event.Data))))
		}
	}
	slices.Sort(gathered)
	expect(slices.Equal(gathered, slices.Compact(emitted)), "debounced runs hold the events %v of %v", gathered, emitted)
}

func (w *world) checkHistory(run *wire.Run) {
	ended, noted := map[string]bool{}, map[string]int{}
	for _, h := range w.history(run.ID) {
		noted[h.Type]++
		if h.Type == "node.completed" {
			expect(!ended[h.Key], "%s completed twice", h.Key)
			ended[h.Key] = true
		}
	}
	expect(noted["run.signal"] <= w.sent[run.ID+" run.signal"], "run %s took a signal twice", run.ID)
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

// checkSlots follows the main flow's runs through their lifecycle events.
func (w *world) checkSlots() {
	type change struct {
		at time.Time
		by int
	}
	var changes []change
	for _, id := range w.runs {
		for _, event := range w.heard[id] {
			if event.Flow == "main" && event.Node == "" {
				changes = append(changes, change{event.Time, map[bool]int{true: 1, false: -1}[event.Event == "started"]})
			}
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.at.Compare(b.at), a.by-b.by) })
	open := 0
	for _, c := range changes {
		open += c.by
		expect(open <= w.limit, "%d runs were open under a limit of %d", open, w.limit)
	}
}

// heal mends the broken nodes and retries. What nobody meddled with must then complete.
func (w *world) heal() {
	w.healed = true
	for _, action := range []wire.Action{wire.Retry, wire.Cancel} {
		before := map[string]*wire.Run{}
		for _, id := range w.runs {
			if run := w.view(id); run.Status == wire.Failed && (action == wire.Cancel || run.Parent == "") {
				before[id] = run
				w.command(wire.Command{Action: action, Run: id})
			}
		}
		w.finish()
		for id, was := range before {
			is := w.view(id)
			if action == wire.Cancel || w.operated {
				w.checkHistory(is)
				continue
			}
			expect(is.Status == wire.Completed, "run %s is %s after a retry: %s", id, is.Status, is.Error)
			undone := slices.ContainsFunc(slices.Collect(maps.Keys(was.Nodes)), func(node string) bool { return strings.HasSuffix(node, ":undo") })
			for name, node := range was.Nodes {
				if node.Status == wire.Completed && !undone && w.main.passes == 1 {
					expect(is.Nodes[name].Ended.Equal(node.Ended), "the retry of %s ran %s again", id, name)
				}
			}
		}
	}
}

// checkLeaks lets every retention pass. Only the flows and the counters may then be left.
func (w *world) checkLeaks() {
	w.now = w.now.Add(48 * time.Hour)
	w.drain()
	for _, p := range w.used {
		for more := true; more; {
			w.send(p, &wire.Entry{Expire: w.now}, func(reply *wire.Reply) { more = reply.Count > 0 })
			w.drain()
		}
	}
	w.now = w.now.Add(48 * time.Hour)
	w.drain()
	for _, p := range w.used {
		for _, key := range append(slices.Collect(maps.Keys(p.store.records)), p.store.index.Keys()...) {
			expect(key == "partition" || key == "routes" || slices.Contains([]string{"F/", "S/", "N/", "M/"}, key[:2]), "partition %d has leaked %q", p.number, key)
		}
		expect(w.ask(p.number, &wire.Query{Stats: new(0)}).Stats.DeadLetters == 0, "partition %d counts dead letters that it does not have", p.number)
	}
}

// checkReplay applies each log to an empty store, in other batches and with other caches.
func (w *world) checkReplay() {
	for _, p := range w.used {
		replayed, whole := newSimStore(), len(p.log.entries)
		for position := 0; position < whole; position = int(replayed.head.Position) {
			l := &ledger{store: replayed, head: replayed.head}
			l.head.Epoch = uint64(whole)
			replayed.head = l.head
			l.Core = must(openCore(p.number, l, p.log))
			check(l.commit(context.Background(), must(l.apply(p.log.read(uint64(position), 1+w.random.IntN(pick(w, []int{3, 200})))))))
		}
		expect(slices.Equal(replayed.index.Keys(), p.store.index.Keys()), "a replay of partition %d gives another index", p.number)
		expect(len(replayed.records) == len(p.store.records), "a replay of partition %d gives other records", p.number)
		for key, value := range p.store.records {
			if !bytes.Equal(value, replayed.records[key]) {
				expect(false, "a replay of partition %d gives another %s:\n%s\n%s", p.number, key, readable(value), readable(replayed.records[key]))
			}
		}
	}
}

func readable(record []byte) string {
	var text strings.Builder
	must(msgp.UnmarshalAsJSON(&text, record))
	return text.String()
}

// story is a run's flow and history, for whoever looks into a failure.
func (w *world) story(run *wire.Run) string {
	source := w.ask(wire.FlowPartition(run.Flow), &wire.Query{Flow: &wire.FlowQuery{Flow: run.Flow, Version: run.Version}}).Source.Source
	lines := []string{"", strings.Join(strings.Fields(string(source)), " ")}
	for _, h := range w.history(run.ID) {
		lines = append(lines, fmt.Sprintln(h.Type, cmp.Or(strings.TrimPrefix(h.Key, run.ID), h.Node), h.Detail, h.Error))
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\n\n", "\n")
}
