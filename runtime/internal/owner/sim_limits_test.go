package owner

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// stampSlack covers the microseconds by which a run moves its times on, to keep them in order.
const stampSlack = time.Millisecond

// checkSlots follows the main flow's runs through their lifecycle events.
func (w *world) checkSlots() {
	type change struct {
		at      time.Time
		key, by int
	}
	var changes []change
	for _, id := range w.runs {
		for _, event := range w.heard[id] {
			if event.Flow == "main" && event.Node == "" && w.limit > 0 {
				changes = append(changes, change{event.Time, inputOf(w.view(id)) % w.slotKeys, map[bool]int{true: 1, false: -1}[event.Event == "started"]})
			}
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.at.Compare(b.at), a.by-b.by) })
	open := make([]int, w.slotKeys)
	for _, c := range changes {
		open[c.key] += c.by
		expect(open[c.key] <= w.limit, "%d runs were open under a limit of %d", open[c.key], w.limit)
		w.reach(slotsPerKey, len(open) > 1 && open[0]+open[1] > w.limit)
	}
}

// checkOpenRuns counts the slots in use now. Where runs are reopened, their lifecycle events do not give that.
func (w *world) checkOpenRuns() {
	answer := w.ask(protocol.FlowPartition("main"), &protocol.Query{Runs: &wire.RunFilter{Flow: "main"}})
	if answer == nil || w.limit == 0 {
		return
	}
	open := make([]int, w.slotKeys)
	for _, run := range answer.Runs {
		if run.Status == wire.Running || run.Status == wire.Paused {
			open[inputOf(w.view(run.ID))%w.slotKeys]++
		}
	}
	expect(slices.Max(open) <= w.limit, "%v runs are open under a limit of %d", open, w.limit)
}

// checkRates looks at every window of each rate, across the runs that share it.
func (w *world) checkRates() {
	starts := map[string][]time.Time{}
	for _, id := range w.runs {
		run := w.view(id)
		for _, h := range w.history(id) {
			if node := w.nodeOf(wire.Task{Flow: run.Flow, Node: h.Node}); node.rateKeys > 0 && h.Type == "attempt.running" && (h.Item != nil) == (node.items >= 0) {
				rate := fmt.Sprint(run.Flow, " ", node.id, " ", inputOf(run)%node.rateKeys)
				starts[rate] = append(starts[rate], h.Time)
			}
		}
	}
	for rate, times := range starts {
		slices.SortFunc(times, time.Time.Compare)
		for i := rateLimit; i < len(times); i++ {
			window := times[i].Sub(times[i-rateLimit])
			expect(window > ratePeriod-stampSlack, "the rate of %s let %d attempts start in %v", rate, rateLimit+1, window)
			w.reach(fullRate, window < ratePeriod*11/10)
		}
	}
}

var timeoutError = regexp.MustCompile(`^timed out after (\S+)( in the queue)?`)

// checkTimeouts requires that whatever timed out had had the time that its error names.
func (w *world) checkTimeouts(run *wire.Run, history []wire.HistoryEvent) {
	waited := func(what feature, from, to time.Time, message string) {
		limit := must(time.ParseDuration(timeoutError.FindStringSubmatch(message)[1]))
		if limit == 0 || to.Sub(from) < limit-stampSlack {
			expect(false, "after %v, a node of %s says %q%s", to.Sub(from), run.ID, message, w.story(run))
		}
		w.reach(what, true)
	}
	began := map[string]time.Time{}
	for _, h := range history {
		switch {
		case h.Type == "attempt.running":
			began[h.Key] = h.Time
		case h.Type == "attempt.failed" && timeoutError.MatchString(h.Error):
			waited(attemptTimeout, began[h.Key], h.Time, h.Error)
		case h.Type == "run.failed" && strings.HasPrefix(h.Error, "the run timed out") && run.Flow == "main":
			expect(h.Time.Sub(run.Created) >= runTimeout, "the run %s timed out after %v", run.ID, h.Time.Sub(run.Created))
			w.reach(timedOutRun, true)
		}
	}
	for _, node := range run.Nodes {
		if match := timeoutError.FindStringSubmatch(node.Error); match != nil && match[2] != "" && node.Status == wire.Failed {
			waited(queueTimeout, node.Queued, node.Ended, node.Error)
		}
	}
}
