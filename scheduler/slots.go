package scheduler

import (
	"fmt"
	"strings"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A concurrency group has two lists in the index, both in order of arrival.
const (
	holding = "/h/"
	waiting = "/w/"
)

// enter lets a new or reopened run proceed, or queues it for a slot.
func (r *run) enter() {
	c, rule, slot := r.c, r.flow.Concurrency, r.Body.Slot
	if rule == nil || slot == "" {
		r.proceed()
		return
	}
	tally := state.Edit[record.Tally](c.state, slot)
	if tally.Open < rule.Limit && tally.Waiting == 0 {
		r.sit(holding)
		r.proceed()
		return
	}
	isNew := r.Status == ""
	r.setStatus(wire.Queued)
	r.sit(waiting)
	switch {
	case !isNew:
	case rule.Overflow == definitions.OverflowSkip:
		r.abort(wire.Cancelled, fmt.Sprintf("skipped: the limit of %d open runs for its key was reached", rule.Limit))
	case rule.Overflow == definitions.OverflowReplace:
		r.replaceOldest(rule.Limit)
	}
}

// replaceOldest cancels runs of the group, oldest first, until no more than limit are meant to go on.
func (r *run) replaceOldest(limit int) {
	tally := state.Get[record.Tally](r.c.state, r.Body.Slot)
	var wanted []*run
	// The run itself is the last that waits.
	for _, id := range append(r.c.seated(r.Body.Slot+holding, tally.Open), r.c.seated(r.Body.Slot+waiting, tally.Waiting-1)...) {
		if other := r.c.run(id); other.Body.Closing == "" {
			wanted = append(wanted, other)
		}
	}
	for _, other := range wanted[:max(len(wanted)+1-limit, 0)] {
		other.abort(wire.Cancelled, "replaced by run "+r.id)
	}
}

// sit moves the run to one of its group's lists, or with none, out of the group.
func (r *run) sit(list string) {
	c, body := r.c, r.Body
	tally := state.Edit[record.Tally](c.state, body.Slot)
	tally.Open += change(strings.HasPrefix(body.Seat, body.Slot+holding), list == holding)
	tally.Waiting += change(strings.HasPrefix(body.Seat, body.Slot+waiting), list == waiting)
	if body.Seat != "" {
		c.state.Remove(body.Seat)
	}
	if body.Seat = ""; list != "" {
		body.Seat = body.Slot + list + ordered(c.serial()) + "/" + r.id
		c.state.Add(body.Seat)
	}
}

// leave gives up the run's slot, or its place in the line.
func (r *run) leave() {
	if r.Body.Seat != "" {
		r.sit("")
		r.c.admit(r.Body.Slot)
	}
}

// admit lets a group's queued runs proceed in order, each within the limit of its own version.
func (c *Core) admit(slot string) {
	const seatsPerRead = 64
	tally := state.Get[record.Tally](c.state, slot)
	for tally.Waiting > 0 {
		seat := c.state.Scan(state.Prefix(slot+waiting, 1))[0]
		if !c.state.Cached(lastPart(seat)) {
			c.state.Prefetch(c.seated(slot+waiting, seatsPerRead)...)
		}
		next := c.run(lastPart(seat))
		if next.Body.Seat != seat {
			// The store has gone back, and would offer this seat for ever.
			panic(state.Failure{Err: fmt.Errorf("the store has the seat %q, which its run has left", seat)})
		}
		if rule := next.flow.Concurrency; rule != nil && tally.Open >= rule.Limit {
			return
		}
		next.sit(holding)
		next.proceed()
	}
	if tally.Open == 0 {
		c.state.Clear(slot)
	}
}

func (r *run) slotHolders() []string {
	const listed = 20
	return r.c.seated(r.Body.Slot+holding, listed)
}

// seated returns the first runs of a list.
func (c *Core) seated(list string, limit int) []string {
	runs := c.state.Scan(state.Prefix(list, limit))
	for i, seat := range runs {
		runs[i] = lastPart(seat)
	}
	return runs
}
