package flowtest

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"

	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Start starts a run with an input, which is encoded as JSON, and returns its id.
func (e *Engine) Start(flow string, input any) (string, error) {
	data, err := json.Marshal(input)
	if err != nil {
		return "", err
	}
	return e.StartWith(Start{Flow: flow, Input: data})
}

// A Start asks for a run. Key is its business key, Version is 0 for the live one, and Actor is its initiator.
type Start struct {
	Flow, Key string
	Input     wire.JSON
	Version   int
	Actor     *wire.Actor
}

// StartWith is Start with a business key, a version or an initiator.
func (e *Engine) StartWith(start Start) (string, error) {
	partition := protocol.FlowPartition(start.Flow)
	// Backoffs get their jitter from the id, so users' tests depend on how it is made.
	var noise [4]byte
	binary.BigEndian.PutUint32(noise[:], uint32(e.next())<<8)
	request := protocol.Start{
		Run:  protocol.DerivedRunID(start.Flow, e.now, 0, noise),
		Flow: start.Flow, Key: start.Key, Input: start.Input, Version: start.Version, Actor: start.Actor,
	}
	reply, err := e.append(partition, &protocol.Entry{Starts: []protocol.Start{request}})
	if err != nil {
		return "", err
	}
	if refused := reply.Starts[0].Error; refused != nil {
		return "", refused
	}
	return reply.Starts[0].Run, nil
}

// Run is Start and then Wait.
func (e *Engine) Run(flow string, input any) (*wire.Run, error) {
	id, err := e.Start(flow, input)
	if err != nil {
		return nil, err
	}
	return e.Wait(id)
}

// An Event is a message from outside. Stream names a stream of the user's; ID makes a repeat harmless.
type Event struct {
	Name, ID, Stream string
	Data             any
}

// Emit publishes an event.
func (e *Engine) Emit(event Event) error {
	data, err := json.Marshal(event.Data)
	if err := cmp.Or(names.CheckEventName(event.Name, false), err); err != nil {
		return err
	}
	e.route(event.Stream, protocol.Event{Name: event.Name, ID: event.ID, Data: data})
	e.settle()
	return nil
}

// Do applies an action to a run, in the name of a user if one is given.
func (e *Engine) Do(user string, command wire.Command) error {
	return protocol.Relay(command, func(command protocol.Command) (*protocol.Reply, error) { return e.command(user, command) })
}

func (e *Engine) command(user string, command protocol.Command) (*protocol.Reply, error) {
	partition, err := partitionOf(command.Run)
	if err != nil {
		return nil, err
	}
	e.next()
	// Under an id, a transition's verdict is kept while its guard runs.
	entry := &protocol.Entry{Command: &command}
	if command.Action == wire.Transition {
		entry.ID = e.now.String()
	}
	if user != "" {
		entry.Actor = &wire.Actor{Name: user}
	}
	reply, err := e.append(partition, entry)
	e.advanceUntil(func() bool {
		if errors.Is(err, wire.Busy) {
			reply, err = e.append(partition, entry)
		}
		return !errors.Is(err, wire.Busy)
	})
	return reply, err
}

// Signal gives data to the node of a run that waits for a name.
func (e *Engine) Signal(run, name string, data any) error {
	return e.doWith("", wire.Command{Action: wire.Signal, Run: run, Name: name}, data)
}

// Transition moves a state machine.
func (e *Engine) Transition(run, trigger string, data any) error {
	return e.doWith("", wire.Command{Action: wire.Transition, Run: run, Name: trigger}, data)
}

// Complete submits, as a user, the oldest open human task of a node in a run or its children.
func (e *Engine) Complete(run, node, user string, output any) error {
	var open []string
	for _, item := range e.Inbox(wire.InboxFilter{Run: run, Page: wire.Page{Limit: wire.MaxLimit}}) {
		if item.Node == node {
			return e.doWith(user, wire.Command{Action: wire.Complete, Run: item.Run, Name: item.ID}, output)
		}
		open = append(open, item.Node)
	}
	return wire.Errorf(wire.Conflict, "no human task of %q is open; the open ones are %q", node, open)
}

func (e *Engine) doWith(user string, command wire.Command, data any) (err error) {
	command.Data, err = json.Marshal(data)
	if err != nil {
		return err
	}
	return e.Do(user, command)
}

// RetryDeadLetters retries all those of a flow and node, or with neither, all there are. It returns how many.
func (e *Engine) RetryDeadLetters(flow, node string) (count int) {
	for n := range e.partitions {
		for filter := (wire.DeadFilter{Flow: flow, Node: node}); ; {
			reply := must(e.append(n, &protocol.Entry{Redrive: &filter}))
			count += reply.Count
			filter.Cursor = reply.Cursor
			if filter.Cursor == "" {
				break
			}
		}
	}
	return count
}

func partitionOf(run string) (int, error) {
	partition, ok := protocol.RunPartition(run)
	if !ok {
		return 0, wire.Errorf(wire.NotFound, "%.80q is not the id of a run", run)
	}
	return partition, nil
}
