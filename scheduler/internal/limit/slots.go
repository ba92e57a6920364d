// Package limit holds runs and steps back: Slots limit a flow's open runs, and Rates a node's starts.
package limit

import (
	"fmt"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/ids"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A concurrency group has two lists in the index, both in order of arrival.
const (
	groupPrefix = "c/"
	holding     = "/h/"
	waiting     = "/w/"
)

// Slots are the concurrency groups of one partition.
type Slots struct {
	state *state.State
	ids   *ids.IDs
	runs  *runs.Table
}

// NewSlots returns the groups in a state.
func NewSlots(s *state.State, source *ids.IDs, table *runs.Table) *Slots {
	return &Slots{s, source, table}
}

func groupOf(r *run.Run) string { return groupPrefix + r.Body.Group }

// Take lets a new or reopened run proceed, or queues it.
func (l *Slots) Take(r *run.Run) {
	// What reopened the run may have gone on to end it again.
	if r.Status.Ended() {
		return
	}
	rule, counts := r.Plan.Concurrency, state.Edit[group](l.state, groupOf(r))
	if counts.Holding < rule.Limit && counts.Waiting == 0 {
		l.move(r, holding)
		r.Proceed()
		return
	}
	isNew := r.Status == ""
	r.Queue()
	l.move(r, waiting)
	switch {
	case !isNew:
	case rule.Overflow == plan.OverflowSkip:
		r.Abort(wire.Cancelled, fmt.Sprintf("skipped: the limit of %d open runs for its key was reached", rule.Limit))
	case rule.Overflow == plan.OverflowReplace:
		l.replaceOldest(r, counts)
	}
}

// replaceOldest cancels runs of a group, oldest first, until no more than the limit are meant to go on.
func (l *Slots) replaceOldest(r *run.Run, counts *group) {
	// The run itself is the last that waits.
	others := append(l.first(groupOf(r)+holding, counts.Holding), l.first(groupOf(r)+waiting, counts.Waiting-1)...)
	var goingOn []*run.Run
	for _, id := range others {
		if other := l.runs.Get(id); other != nil && other.Body.Closing == "" {
			goingOn = append(goingOn, other)
		}
	}
	excess := max(len(goingOn)+1-r.Plan.Concurrency.Limit, 0)
	for _, other := range goingOn[:excess] {
		l.runs.Change(other, func() { other.Abort(wire.Cancelled, "replaced by run "+r.ID) })
	}
}

// move puts a run at the end of one of its group's lists, or with none, out of the group.
func (l *Slots) move(r *run.Run, list string) {
	r.Touch()
	name, slot := groupOf(r), r.Body.Slot
	counts := state.Edit[group](l.state, name)
	counts.Holding += record.Change(strings.HasPrefix(slot, name+holding), list == holding)
	counts.Waiting += record.Change(strings.HasPrefix(slot, name+waiting), list == waiting)
	if slot != "" {
		l.state.Remove(slot)
	}
	r.Body.Slot = ""
	if list != "" {
		r.Body.Slot = name + list + key.Ordered(l.ids.Serial()) + "/" + r.ID
		l.state.Add(r.Body.Slot)
	}
}

// Leave gives up a run's slot, or its place in the line.
func (l *Slots) Leave(r *run.Run) {
	if r.Body.Slot != "" {
		l.move(r, "")
		l.Admit(r)
	}
}

// IsSlot reports whether an index key is a slot, or a place in the line for one.
func IsSlot(name string) bool { return strings.HasPrefix(name, groupPrefix) }

// Free is Leave for a run that is set aside, and no longer knows its slot.
func (l *Slots) Free(slot string) {
	if l.state.Lists(slot) {
		l.admit(l.vacate(slot))
	}
}

func (l *Slots) vacate(slot string) (name string) {
	name = slot[:len(groupPrefix)+strings.IndexByte(slot[len(groupPrefix):], '/')]
	counts := state.Edit[group](l.state, name)
	if strings.HasPrefix(slot, name+holding) {
		counts.Holding--
	} else {
		counts.Waiting--
	}
	l.state.Remove(slot)
	return name
}

// Admit lets the queued runs in a run's group proceed in order, each within the limit of its own version.
func (l *Slots) Admit(member *run.Run) { l.admit(groupOf(member)) }

func (l *Slots) admit(name string) {
	counts := state.Get[group](l.state, name)
	for counts.Waiting > 0 {
		next, slot := l.head(name + waiting)
		if next.Aside {
			l.vacate(slot)
			continue
		}
		if l.runs.Get(next.ID) == nil {
			l.move(next, "") // its version is set aside, and it must not hold up the line
			continue
		}
		if rule := next.Plan.Concurrency; rule != nil && counts.Holding >= rule.Limit {
			return
		}
		l.move(next, holding)
		l.runs.Change(next, next.Proceed)
	}
	if counts.Holding == 0 {
		l.state.Clear(name)
	}
}

// head returns the header of a list's first run, and its place.
func (l *Slots) head(list string) (*run.Run, string) {
	const runsPerRead = 64
	slot := l.state.Scan(state.Prefix(list, 1))[0]
	if !l.state.Cached(key.Last(slot)) {
		l.state.Prefetch(l.first(list, runsPerRead)...)
	}
	r := l.runs.Header(key.Last(slot))
	if !r.Aside && r.Body.Slot != slot {
		// The store has gone back, and would offer this run for ever.
		panic(state.Failure{Err: fmt.Errorf("the store has the slot %q, which its run has left", slot)})
	}
	return r, slot
}

// Holders returns the first few runs that hold the slots of a run's group.
func (l *Slots) Holders(r *run.Run) []string {
	const listed = 20
	return l.first(groupOf(r)+holding, listed)
}

// first returns the ids at the head of a list.
func (l *Slots) first(list string, limit int) []string {
	found := l.state.Scan(state.Prefix(list, limit))
	for i, slot := range found {
		found[i] = key.Last(slot)
	}
	return found
}
