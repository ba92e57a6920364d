package queue

import (
	"strings"

	"github.com/braidflow/braid/scheduler/internal/state"
)

// Rebuilds reports whether Rebuild mends some damage.
func Rebuilds(damage *state.Damage) bool {
	return strings.HasPrefix(damage.Key, rowPrefix) || strings.HasPrefix(damage.Key, lanePrefix)
}

// Rebuild makes the queues anew from the running runs, whose steps say where they wait.
func (qs *Queues) Rebuild(flows []string) {
	for _, q := range qs.all() {
		qs.deleteRows(q.Head)
		// The lanes are linked, so those behind a damaged one can be found only by name.
		for _, flow := range append(flows, "") {
			name := q.laneKey(flow)
			if l, _ := state.Try[lane](qs.state, name); l != nil {
				qs.deleteRows(l.Head)
			}
			qs.state.Delete(name)
		}
		qs.deleteRows(q.Tail)
	}
	listed := qs.directory.Edit()
	for _, taskType := range listed.Types {
		qs.state.Clear(familyKey(taskType))
	}
	listed.Types = nil
	for r := range qs.runs.Running() {
		qs.runs.Change(r, r.QueueAgain)
	}
}

// deleteRows follows the links from a row as far as they hold.
func (qs *Queues) deleteRows(n uint64) {
	for n != 0 {
		name := rowKey(n)
		n = 0
		if stretch, _ := state.Try[row](qs.state, name); stretch != nil {
			n = stretch.Next
		}
		qs.state.Delete(name)
	}
}
