package scheduler

import (
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/node/wait"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// To its users a called process is part of its caller, but it may be in another partition.
// So a run answers with those that it has called, and protocol.Relay goes on to them.

const maxRelayed = 1000

func (c *Core) relay(relayed *protocol.Command) (*protocol.Onward, *wire.Error) {
	command := &relayed.Command
	r, refused := c.runs.Read(command.Run)
	if refused != nil {
		// The message that starts a called run may still be on its way.
		refused.Soon = relayed.Hop == protocol.LaterHop
		return nil, refused
	}
	if relayed.Hop == protocol.LaterHop {
		return c.laterHop(r, command)
	}
	refused = c.command(command)
	if refused == nil || refused.Code == wire.TooLarge || hasNodeFor(r, command) {
		return nil, refused
	}
	next, tooMany := onward(r, protocol.Onward{Refusal: refused})
	if next != nil && next.Called == nil {
		return nil, refused
	}
	refused.Message += "; no process that it has called takes it either"
	return next, tooMany
}

func (c *Core) laterHop(r *run.Run, command *wire.Command) (*protocol.Onward, *wire.Error) {
	if r.IsOver() || !hasNodeFor(r, command) {
		return onward(r, protocol.Onward{})
	}
	if command.Action == wire.Signal {
		listeners := wait.Listeners(r, command.Name)
		if len(listeners) == 0 {
			return onward(r, protocol.Onward{Keeps: true})
		}
		// Only a signal that is for all goes further.
		delete(listeners, plan.ToAll)
		if len(listeners) > 0 {
			return nil, c.command(command)
		}
	}
	return onward(r, protocol.Onward{Taken: c.command(command) == nil})
}

func hasNodeFor(r *run.Run, command *wire.Command) bool {
	if command.Action == wire.Fire {
		return r.Plan.Node(command.Name) != nil
	}
	return wait.Knows(r.Plan, command.Name)
}

// onward completes an answer with the runs that a run has called.
func onward(r *run.Run, answer protocol.Onward) (*protocol.Onward, *wire.Error) {
	if r.Status.Ended() {
		return &answer, nil
	}
	for _, s := range r.AllLive() {
		if child := run.ChildOf(s).ID; child != "" && s.State == record.Waiting && r.Node(s).Relays {
			answer.Called = append(answer.Called, child)
		}
	}
	if len(answer.Called) > maxRelayed {
		const format = "the run %s has called more than %d others, so nothing is passed on to them; use their own ids"
		return nil, wire.Errorf(wire.Conflict, format, r.ID, maxRelayed)
	}
	// Ids are in the order of time.
	slices.Sort(answer.Called)
	return &answer, nil
}
