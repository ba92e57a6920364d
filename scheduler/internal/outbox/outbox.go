// Package outbox holds what must reach JetStream, until an entry says that it has.
package outbox

import (
	"strconv"

	"github.com/braidflow/braid/scheduler/internal/state"
)

// An Outbox is that of one partition.
type Outbox struct {
	state    *state.State
	counters state.Pinned[counters, *counters]
	// row is that of the entry in hand.
	row Row
}

// New returns the outbox in a state.
func New(s *state.State) *Outbox {
	return &Outbox{state: s, counters: state.Pin[counters](s, "outbox")}
}

func rowKey(row uint64) string { return "O/" + strconv.FormatUint(row, 36) }

// Add has an effect published.
func (o *Outbox) Add(effect Effect) { o.row.Effects = append(o.row.Effects, effect) }

// Archive has a run archived.
func (o *Outbox) Archive(run Finished) { o.row.Finished = append(o.row.Finished, run) }

// EndTurn stores what an entry has added, and returns it, or nil if there is nothing.
func (o *Outbox) EndTurn() *Row {
	if o.row.Effects == nil && o.row.Finished == nil {
		return nil
	}
	counters := o.counters.Edit()
	counters.Rows++
	row := &Row{Number: counters.Rows, Effects: o.row.Effects, Finished: o.row.Finished}
	o.row = Row{}
	o.state.Shelve(rowKey(row.Number), row)
	return row
}

// Confirm notes up to which row the effects were delivered, and drops the rows that are published and archived.
func (o *Outbox) Confirm(delivered, published uint64) {
	counters := o.counters.Edit()
	counters.Delivered = max(counters.Delivered, delivered)
	for counters.Published < min(published, counters.Rows) {
		counters.Published++
		o.state.Delete(rowKey(counters.Published))
	}
}

// Span returns the numbers of the last row that is known to be published, and of the last row.
func (o *Outbox) Span() (published, last uint64) {
	counters := o.counters.Get()
	return counters.Published, counters.Rows
}
