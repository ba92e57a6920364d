package run

import (
	"cmp"
	"fmt"
	"time"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/timer"
)

// moveTimer sets a stored time, and keeps the timer for it in step.
func (r *Run) moveTimer(stored *int64, at int64, kind timer.Kind, step int) {
	if *stored != at {
		r.Ask(intent.SetTimer{Kind: kind, Step: step, From: *stored, To: at})
		*stored = at
	}
}

// TimerSubject names what one of a run's timers is for.
func TimerSubject(r *Run, set intent.SetTimer) string {
	if set.Kind == timer.Step {
		return key.Step(r.ID, set.Step)
	}
	return r.ID
}

// arm sets a step's timer after its Wake or Deadline has changed.
func (r *Run) arm(s *Step) {
	t := timers.Edit(s)
	earlier := t.Wake
	if earlier == 0 || t.Deadline != 0 && t.Deadline < earlier {
		earlier = t.Deadline
	}
	r.moveTimer(&t.At, earlier, timer.Step, s.Index)
}

// WakeAt has a step woken at a time, if it is still in its state then. A time of 0 is never.
func (r *Run) WakeAt(s *Step, at int64) {
	timers.Edit(s).Wake = at
	r.arm(s)
}

// WakeTime returns what WakeAt was given.
func WakeTime(s *Step) int64 { return timers.Of(s).Wake }

// NextTimer returns when a step is next woken or times out.
func NextTimer(s *Step) int64 { return timers.Of(s).At }

func (r *Run) timeOutAfter(s *Step, since int64, timeout time.Duration) {
	if timeout > 0 {
		timers.Edit(s).Deadline = since + timeout.Microseconds()
		r.arm(s)
	}
}

// stopTimer ends the timers of the state that a step is leaving. An attempt's timeout goes on into a callback.
func (r *Run) stopTimer(s *Step, next record.State) {
	if timers.Of(s) == (stepTimer{}) {
		return
	}
	t := timers.Edit(s)
	t.Wake = 0
	if next != record.Callback {
		t.Deadline, t.Timeout = 0, 0
	}
	r.arm(s)
}

// SetDeadline says when the run times out. A time of 0 is never.
func (r *Run) SetDeadline(at int64) { r.moveTimer(&r.Body.Deadline, at, timer.Deadline, 0) }

func (r *Run) startDeadline() {
	if r.Plan.Timeout > 0 {
		r.SetDeadline(r.Turn().After(r.Plan.Timeout))
	}
}

// Yield puts the run at the end of the line of those that wait for a turn, which is that of their timers.
func (r *Run) Yield() {
	if r.Turn().TurnWork == 0 {
		// Without a budget there is no line: any entry that changes the run also advances it.
		r.Ask(intent.SetTimer{Kind: timer.Resume, To: r.Now()})
		return
	}
	r.moveTimer(&r.Body.Yielded, r.Now(), timer.Resume, 0)
}

// RacesEvents reports whether a timer may end a wait for an event, or win against one. Those of tasks cannot.
func (r *Run) RacesEvents(due timer.Timer) bool {
	if r.Plan.EventWaits == nil || due.Kind != timer.Step {
		return r.Plan.EventWaits != nil
	}
	_, index := key.ParseStep(due.Subject)
	return r.Peek(index).State == record.Waiting
}

// Fire acts on one of the run's timers if that still stands, since an earlier one of the same tick may have moved it.
// The latest outage ended at resumed.
func (r *Run) Fire(due timer.Timer, resumed int64) {
	r.Touch()
	switch {
	case due.Kind == timer.Deadline && r.Body.Deadline == due.At:
		r.Abort(wire.Failed, fmt.Sprintf("the run timed out after %v", r.Plan.Timeout))
	case due.Kind == timer.Sweep && r.Body.Sweep == due.At:
		r.sweep(resumed)
	case due.Kind == timer.Resume && r.Body.Yielded == due.At:
		r.Body.Yielded = 0
	case due.Kind == timer.Step:
		_, index := key.ParseStep(due.Subject)
		r.fireStep(r.Edit(index), due.At)
	}
}

func (r *Run) fireStep(s *Step, at int64) {
	switch t := timers.Of(s); {
	case t.At != at:
	case t.Wake == at:
		r.Wake(s)
	default:
		r.timeOut(s)
	}
}

// Wake does now what a step's wake time is for.
func (r *Run) Wake(s *Step) {
	if s.State == record.Backoff {
		r.Ready(s)
		return
	}
	r.Kind(r.Node(s)).Wake(r, s)
}

func (r *Run) timeOut(s *Step) {
	node := r.Node(s)
	if s.State == record.Queued {
		message := fmt.Sprintf("timed out after %v in the queue: no worker took the task", node.QueueTimeout)
		// No attempt has begun that could tell the history.
		r.AddNote(&record.Note{Time: r.Stamp(), Type: "node.timeout", Node: node.ID, Detail: message, Item: r.ItemIndex(s)})
		r.Fail(s, Fault{Message: message})
		return
	}
	r.measure(s, "timeout")
	r.Stop(s)
	timeout := cmp.Or(record.Duration(timers.Of(s).Timeout), node.Timeout)
	r.Fail(s, Fault{Message: fmt.Sprintf("timed out after %v", timeout)})
}
