package runs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A run that is set aside has a header with no body. Its other records stay until an operator dismisses it.
const (
	asidePrefix     = "A/"
	dismissedPrefix = "B/"
)

// HasWrecks reports whether damaged runs wait for SetAside.
func (t *Table) HasWrecks() bool { return len(t.wrecks) > 0 }

// SetAside stores the stand-ins of the damaged runs, and fails those that were open.
// It returns the index keys that still lead to them or to their steps.
func (t *Table) SetAside() (leftovers []string) {
	wrecks := maps.Clone(t.wrecks)
	leftovers = t.keysTo(wrecks)
	for _, id := range slices.Sorted(maps.Keys(wrecks)) {
		r := t.Header(id)
		if listed := t.listedAs(id); listed != "" {
			r.Status = listed
			t.failOpen(r, wrecks[id].body)
		}
		t.state.Put(id, r)
		t.state.Add(asidePrefix + id)
		t.state.Report(fmt.Errorf("run %s of %q: %s", id, r.Flow, r.Error))
		delete(t.wrecks, id)
	}
	return leftovers
}

func (t *Table) failOpen(r *run.Run, body *record.Body) {
	if !r.Status.Ended() {
		t.salvage(r, func() { r.FailAside(body) })
		r.Body = nil
	}
}

// keysTo searches the index, since a damaged run cannot say what it has put there.
// It leaves out the lists of runs, which stay, and the timers, which come to nothing.
func (t *Table) keysTo(wrecks map[string]wreck) (found []string) {
	endsWithID := func(text string) bool {
		_, is := wrecks[text[max(len(text)-protocol.RunIDLength, 0):]]
		return is
	}
	for _, span := range []state.Range{{From: "!", To: "s"}, {From: "u", To: "\xff"}} {
		span.Limit = state.KeysPerRead
		for keys := range t.state.Pages(span) {
			for _, each := range keys {
				if endsWithID(each) || endsWithID(each[:max(len(each)-key.OrderedLength, 0)]) {
					found = append(found, each)
				}
			}
		}
	}
	return found
}

// IsAside reports whether a run is set aside, or is about to be.
func (t *Table) IsAside(id string) bool {
	r := t.Header(id)
	return r != nil && r.Aside
}

// Aside lists the first runs that are set aside, and that nobody has dismissed.
func (t *Table) Aside() (ids []string) {
	for _, listed := range t.state.Scan(state.Prefix(asidePrefix, state.KeysPerRead)) {
		ids = append(ids, key.Last(listed))
	}
	return ids
}

// Dismiss gives up a run that is set aside. Its header then lasts as long as that of any finished run.
func (t *Table) Dismiss(id string) {
	if !t.state.Lists(asidePrefix + id) {
		return
	}
	r := t.Header(id)
	r.DeleteRecords()
	if r.Status == wire.Failed {
		t.Relist(r, wire.Failed, wire.Cancelled)
		r.Status = wire.Cancelled
	}
	t.state.Put(id, r)
	t.state.Remove(asidePrefix + id)
	t.state.Add(dismissedPrefix + key.Ordered(t.turn.Now) + "/" + id)
}

func (t *Table) expireDismissed(before int64) int {
	names := t.state.Scan(state.Range{From: dismissedPrefix, To: dismissedPrefix + key.Ordered(before), Limit: state.KeysPerRead})
	for _, name := range names {
		if r := t.Header(key.Last(name)); r != nil {
			t.drop(r)
		}
		t.state.Remove(name)
	}
	return len(names)
}
