package scheduler

import (
	"cmp"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// command applies what a person or program asks of a run. A refusal changes nothing.
func (c *Core) command(entry string, command *wire.Command) (refused *wire.Error) {
	r, refused := c.readable(command.Run)
	if refused != nil {
		return refused
	}
	if err := c.checkValue("the data", command.Data); err != nil {
		return wire.Errorf(wire.TooLarge, "%v", err)
	}
	return cmp.Or(r.guard(func() { refused = r.obey(entry, command) }), refused)
}

func (r *run) obey(entry string, command *wire.Command) *wire.Error {
	switch command.Action {
	case wire.Pause:
		return r.pause()
	case wire.Resume:
		return r.resume()
	case wire.Cancel:
		return r.cancel("run.cancel", "")
	case wire.Withdraw:
		if actor := r.c.actor; actor != nil && actor.Name != r.Initiator && (actor.Verified || actor.Name != "" && r.Initiator != "") {
			return wire.Errorf(wire.Forbidden, "only the run's initiator may withdraw it")
		}
		return r.cancel("run.withdraw", "withdrawn")
	case wire.Retry:
		return r.retryAll()
	case wire.Migrate:
		return r.migrate(command)
	case wire.Signal:
		if r.isOver() {
			return r.forbids("take a signal")
		}
		return r.signal(command.Name, command.Data)
	case wire.Transition:
		return r.transition(entry, command.Name, command.Data)
	case wire.Skip:
		return r.skip(command.Name, command.Data)
	case wire.Rerun:
		return r.rerun(command.Name)
	case wire.Fire:
		return r.fireNow(command.Name)
	case wire.ClaimItem, wire.Release, wire.Reassign, wire.Complete:
		return r.actOnItem(command)
	}
	return wire.Errorf(wire.Invalid, "there is no action %.40q", command.Action)
}

// isOver reports whether the run has ended in a way that a retry does not undo.
func (r *run) isOver() bool { return r.status() == wire.Completed || r.status() == wire.Cancelled }

func (r *run) compensating() bool {
	return r.Body != nil && r.Body.Closing != "" && !r.status().Ended()
}

func (r *run) forbids(action string) *wire.Error {
	status := r.Status
	if r.compensating() {
		status = "compensating"
	}
	return wire.Errorf(wire.Conflict, "the run is %s, so it cannot %s", status, action)
}

func (r *run) named(id string) (*definitions.Node, *wire.Error) {
	if node := r.flow.Node(id); node != nil {
		return node, nil
	}
	ids := make([]string, len(r.flow.Nodes))
	for i, node := range r.flow.Nodes {
		ids[i] = node.ID
	}
	return nil, wire.Errorf(wire.NotFound, "version %d of %q has no node %.220q%s", r.Version, r.Flow, id, definitions.Suggest(id, ids))
}

// pause begins nothing new. What has begun goes on, timers included, but the run's own deadline stands still.
func (r *run) pause() *wire.Error {
	switch r.status() {
	case wire.Paused:
		return nil
	case wire.Running:
	default:
		return r.forbids("be paused")
	}
	r.note("run.pause", "", "", nil)
	r.setStatus(wire.Paused)
	for _, s := range r.liveWithin(r.peek(0)) {
		if s.State == record.Queued {
			r.ready(r.at(s.Index))
		}
	}
	if r.Body.Deadline != 0 {
		r.Body.Left = max(r.Body.Deadline-r.c.now, 1)
		r.setDeadline(0)
	}
	r.tell(wire.Lifecycle{Event: "paused"})
	return nil
}

func (r *run) resume() *wire.Error {
	switch r.status() {
	case wire.Running:
		return nil
	case wire.Paused:
	default:
		return r.forbids("be resumed")
	}
	r.note("run.resume", "", "", nil)
	r.setStatus(wire.Running)
	if r.Body.Left != 0 && r.Body.Closing == "" {
		r.setDeadline(r.c.now + r.Body.Left)
	}
	r.Body.Left = 0
	r.tell(wire.Lifecycle{Event: "resumed"})
	return nil
}

func (r *run) cancel(kind, reason string) *wire.Error {
	switch {
	case r.status() == wire.Completed:
		return r.forbids("be cancelled")
	case r.status() == wire.Cancelled, r.compensating() && r.Body.Closing == string(wire.Cancelled):
		return nil
	}
	r.note(kind, "", reason, nil)
	if r.compensating() {
		r.Body.Closing, r.Body.Redo = string(wire.Cancelled), false
		return nil
	}
	if r.status() == wire.Failed {
		reason = cmp.Or(reason, r.Error)
	}
	r.abort(wire.Cancelled, reason)
	return nil
}

// fireNow ends a node's sleep or backoff, or makes its human task due.
func (r *run) fireNow(id string) *wire.Error {
	node, refused := r.named(id)
	if refused != nil {
		return refused
	}
	var fired bool
	for _, s := range r.liveWithin(r.peek(0)) {
		if r.node(s) == node && s.More().Wake != 0 {
			if !fired {
				r.note("node.fire", id, "", nil)
			}
			fired = true
			r.wake(r.at(s.Index))
		}
	}
	if s := r.shown(node); !fired && (node.Kind != definitions.Sleep || s.State != record.Completed) {
		return wire.Errorf(wire.Conflict, "the node %q is %s, and has no timer running", id, nodeStatus(s))
	}
	return nil
}
