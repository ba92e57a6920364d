package migration

import (
	"fmt"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/limit"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/runs"
)

// Apply moves the run.
func (m *Migration) Apply(table *runs.Table, slots *limit.Slots) {
	r := m.r
	if m.Version == r.Version {
		return
	}
	r.Note("run.migrate", "", fmt.Sprintf("from version %d to %d", r.Version, m.Version))
	m.moveDeadline()
	r.FillInput(m.To.Inputs)
	waits := m.letGo()
	r.Form().Leave(r, &m.Mapping)
	r.Remap(&m.Mapping)
	r.Form().Arrive(r, &m.Mapping)
	// A paused run takes events, so its waits do not stay on the agenda.
	for _, s := range waits {
		if s.State == record.Ready && r.Status == wire.Paused {
			table.Change(r, func() { r.Begin(s) })
		}
	}
	table.Change(r, func() {
		r.Review(r.Edit(0))
		r.Announce(wire.Lifecycle{Event: "migrated"})
	})
	if r.Status == wire.Queued {
		slots.Admit(r)
	}
}

// moveDeadline gives the run the new version's timeout, less what it has used of the old one's.
func (m *Migration) moveDeadline() {
	r, left := m.r, m.To.Timeout.Microseconds()
	unused := r.Body.Left
	if r.Body.Deadline != 0 {
		unused = r.Body.Deadline - r.Now()
	}
	if left > 0 {
		left = max(left-r.Plan.Timeout.Microseconds()+unused, 1)
	}
	r.SetDeadline(0)
	r.Body.Left = 0
	switch {
	case r.Status == wire.Paused:
		r.Body.Left = left
	case r.Status == wire.Running && left > 0:
		r.SetDeadline(r.Now() + left)
	}
}

// letGo takes steps out of what is found by the old version's names: queues, rates and waits. It returns the waits.
func (m *Migration) letGo() (waits []*run.Step) {
	r := m.r
	for _, live := range r.AllLive() {
		switch s, old := r.Edit(live.Index), r.Node(live); {
		case s.Node == record.UndoNode:
		case m.Nodes[old] == nil:
			r.Abandon(s, record.Cancelled)
		case s.State.Open() && run.Unstarted(s):
			r.Ready(s)
		case s.State.Open() && old.Kind == plan.Wait && s.Frame == nil:
			r.Ready(s)
			waits = append(waits, s)
		}
	}
	return waits
}
