package owner

import (
	"slices"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// checkExplanation requires a reason for just those nodes of an open run that are not done, and returns the reasons.
func (w *world) checkExplanation(run *wire.Run) map[string]wire.Wait {
	waits := w.askAbout(run.ID, &protocol.Query{Explain: run.ID}).Explanation.Nodes
	for id, node := range run.Nodes {
		wait, explained := waits[id]
		if run.Flow != w.other && !node.Status.Ended() {
			expect(explained && wait.Status == node.Status && wait.Reason != "", "the node %s of %s is %s, and explain says %+v", id, run.ID, node.Status, wait)
		}
		expect(!explained || node.Status != wire.Completed && node.Status != wire.Skipped || wait.Reason == "loop", "explain says %+v of the %s node %s", wait, node.Status, id)
		w.reach(feature("waits: "+wait.Reason), explained)
	}
	return waits
}

// checkLists compares searches and dead letters with the runs themselves.
func (w *world) checkLists() {
	for _, p := range w.used {
		for _, status := range wire.RunStatuses {
			var found, want []string
			filter := &wire.RunFilter{Status: status, Page: wire.Page{Limit: 1 + w.random.IntN(20)}}
			for more := true; more; {
				page := w.ask(p.number, &protocol.Query{Runs: filter}).Runs
				for _, run := range page {
					found, filter.Cursor = append(found, run.ID), run.ID
				}
				more = len(page) == filter.Limit
			}
			for _, id := range w.runs {
				if partition, _ := protocol.RunPartition(id); partition == p.number && w.brief(id).Status == status {
					want = append(want, id)
				}
			}
			slices.SortFunc(want, func(a, b string) int { return strings.Compare(b, a) })
			expect(slices.Equal(found, want), "a search for %s runs finds %v of %v", status, found, want)
		}
		letters := w.ask(p.number, &protocol.Query{Dead: &wire.DeadFilter{Page: wire.Page{Limit: wire.MaxLimit}}}).Dead
		expect(len(letters) == w.ask(p.number, &protocol.Query{Stats: new(0)}).Stats.DeadLetters, "partition %d miscounts its %d dead letters", p.number, len(letters))
		for _, letter := range letters {
			expect(w.brief(letter.Run).Status == wire.Failed, "the run of the dead letter %+v has not failed", letter)
		}
	}
}

func (w *world) brief(id string) *wire.Run {
	return w.askAbout(id, &protocol.Query{Run: &protocol.RunQuery{ID: id, Brief: true}}).Run
}
