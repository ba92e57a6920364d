package runs

import (
	"cmp"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// Change lets work change a run, and then carries out the run's intents. A fault in the rules fails that run alone.
func (t *Table) Change(r *run.Run, work func()) { _ = t.isolate(r, work) }

// Try is Change for work that may refuse.
func (t *Table) Try(r *run.Run, work func() *wire.Error) (refused *wire.Error) {
	fault := t.isolate(r, func() { refused = work() })
	return cmp.Or(fault, refused)
}

func (t *Table) isolate(r *run.Run, work func()) *wire.Error {
	fault := turn.Contain(func() {
		work()
		t.drain(r)
	})
	if fault == nil {
		return nil
	}
	t.salvage(r, func() {})
	if r.Body != nil && !r.Status.Ended() && !t.IsAside(r.ID) {
		// The run ends visibly even if its steps cannot be stopped in order.
		t.salvage(r, func() { r.AbandonAll(r.Edit(0), record.Interrupted) })
		t.salvage(r, func() { r.Crash(fault.Message) })
	}
	return fault
}

// salvage does as much as it can of some work, and of the run's intents.
func (t *Table) salvage(r *run.Run, work func()) {
	_ = turn.Contain(work)
	for turn.Contain(func() { t.drain(r) }) != nil {
		continue
	}
}

func (t *Table) drain(r *run.Run) {
	for wanted := r.NextIntent(); wanted != nil; wanted = r.NextIntent() {
		t.carryOut(r, wanted)
	}
}

// Wake has a run advanced by the next Settle.
func (t *Table) Wake(r *run.Run) { t.awake = append(t.awake, r) }

// Settle lets every run that was changed go as far as it can, or as the turn's budget allows.
func (t *Table) Settle() {
	for i := 0; i < len(t.awake); i++ {
		r := t.awake[i]
		t.Change(r, func() { t.advance(r) })
		r.Rest()
	}
	clear(t.awake)
	t.awake = t.awake[:0]
}

func (t *Table) advance(r *run.Run) {
	share := t.turn.Share()
	for r.CanAdvance() && t.wrecks[r.ID].standIn == nil {
		if !share.TakeStep(r.HasReadySteps()) {
			r.Yield()
			return
		}
		r.Advance()
		t.drain(r)
	}
}
