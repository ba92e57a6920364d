package scheduler

import (
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// To its users a called process is part of its caller, but it may be in another partition.
// So a run answers with those that it has called, and wire.Relay goes on to them.

const maxRelayed = 1000

func (c *Core) relay(entry string, command *wire.Command) *wire.Reply {
	r, refused := c.readable(command.Run)
	if refused != nil {
		// The letter that starts a called run may still be on its way.
		refused.Soon = command.Hop == wire.LaterHop
		return &wire.Reply{Error: refused}
	}
	if command.Hop == wire.LaterHop {
		return r.relayed(entry, command)
	}
	refused = c.command(entry, command)
	if refused == nil || refused.Code == wire.TooLarge || r.hasElementFor(command) {
		return &wire.Reply{Error: refused}
	}
	reply := r.onward(wire.Onward{Refusal: refused})
	if reply.Error == nil && reply.Onward.Called == nil {
		return &wire.Reply{Error: refused}
	}
	refused.Message += "; no process that it has called takes it either"
	return reply
}

func (r *run) relayed(entry string, command *wire.Command) *wire.Reply {
	if r.isOver() || !r.hasElementFor(command) {
		return r.onward(wire.Onward{})
	}
	var onlyOne bool
	if command.Action == wire.Signal {
		waiting := r.listeners(command.Name)
		if waiting == nil {
			return r.onward(wire.Onward{Keeps: true})
		}
		onlyOne = r.flow.Form != definitions.BPMN || slices.ContainsFunc(waiting, r.awaitsMessage)
	}
	refused := r.c.command(entry, command)
	if onlyOne {
		return &wire.Reply{Error: refused}
	}
	return r.onward(wire.Onward{Taken: refused == nil})
}

func (r *run) hasElementFor(command *wire.Command) bool {
	if command.Action == wire.Fire {
		return r.flow.Node(command.Name) != nil
	}
	return slices.ContainsFunc(r.flow.Nodes, func(node *definitions.Node) bool { return r.answersTo(node, command.Name) })
}

func (r *run) onward(onward wire.Onward) *wire.Reply {
	if r.flow.Form == definitions.BPMN && !r.status().Ended() {
		for _, s := range r.liveWithin(r.peek(0)) {
			if child := s.More().Child; child != "" && s.State == record.Waiting {
				onward.Called = append(onward.Called, child)
			}
		}
	}
	if len(onward.Called) > maxRelayed {
		return refusal(wire.Conflict, "the run %s has called more than %d others, so nothing is passed on to them; use their own ids", r.id, maxRelayed)
	}
	// Ids are in the order of time.
	slices.Sort(onward.Called)
	return &wire.Reply{Onward: &onward}
}
