package run

import (
	"cmp"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// Forbids is the refusal of an action that the run's status does not allow.
func (r *Run) Forbids(action string) *wire.Error {
	status := r.Status
	if r.Compensating() {
		status = "compensating"
	}
	return wire.Errorf(wire.Conflict, "the run is %s, so it cannot %s", status, action)
}

// Pause begins nothing new. What has begun goes on, timers included, but the run's own deadline stands still.
func (r *Run) Pause() *wire.Error {
	switch r.Status {
	case wire.Paused:
		return nil
	case wire.Running:
	default:
		return r.Forbids("be paused")
	}
	r.Note("run.pause", "", "")
	r.setStatus(wire.Paused)
	for _, s := range r.AllLive() {
		if s.State == record.Queued {
			r.Ready(r.Edit(s.Index))
		}
	}
	if r.Body.Deadline != 0 {
		r.Body.Left = max(r.Body.Deadline-r.Now(), 1)
		r.SetDeadline(0)
	}
	r.Announce(wire.Lifecycle{Event: "paused"})
	return nil
}

// Resume ends a pause.
func (r *Run) Resume() *wire.Error {
	switch r.Status {
	case wire.Running:
		return nil
	case wire.Paused:
	default:
		return r.Forbids("be resumed")
	}
	r.Note("run.resume", "", "")
	r.setStatus(wire.Running)
	if r.Body.Left != 0 && r.Body.Closing == "" {
		r.SetDeadline(r.Now() + r.Body.Left)
	}
	r.Body.Left = 0
	r.Announce(wire.Lifecycle{Event: "resumed"})
	return nil
}

// Cancel stops the run, and compensates what it had done.
func (r *Run) Cancel(reason string) *wire.Error { return r.cancel("run.cancel", reason) }

// Withdraw is Cancel for the run's initiator.
func (r *Run) Withdraw() *wire.Error {
	if actor := r.Turn().Actor; actor != nil && actor.Name != r.Initiator {
		bothNamed := actor.Name != "" && r.Initiator != ""
		if actor.Verified || bothNamed {
			return wire.Errorf(wire.Forbidden, "only the run's initiator may withdraw it")
		}
	}
	return r.cancel("run.withdraw", "withdrawn")
}

func (r *Run) cancel(kind, reason string) *wire.Error {
	switch {
	case r.Status == wire.Completed:
		return r.Forbids("be cancelled")
	case r.Status == wire.Cancelled, r.Compensating() && r.Body.Closing == wire.Cancelled:
		return nil
	}
	r.Note(kind, "", reason)
	if r.Compensating() {
		r.Body.Closing = wire.Cancelled
		r.Body.Redo = false
		return nil
	}
	if r.Status == wire.Failed {
		reason = cmp.Or(reason, r.Error)
	}
	r.Abort(wire.Cancelled, reason)
	return nil
}
