package flowtest

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Deploy makes the flows of a file live. The error of a file with faults is a definitions.Faults.
func (e *Engine) Deploy(source []byte) (deployed []wire.Deployed, err error) {
	flows, err := load.Flows(source)
	if err != nil {
		return nil, err
	}
	for _, flow := range flows {
		from := map[string]uint64{"": e.serial}
		for _, trigger := range flow.Triggers {
			from[trigger.Stream] = e.serial
		}
		reply, err := e.Append(protocol.FlowPartition(flow.ID), &protocol.Entry{Deploy: &protocol.Deploy{Flow: flow.ID, Source: source, Plan: must(flow.Encode()), From: from}})
		if err != nil {
			return nil, err
		}
		deployed = append(deployed, *reply.Deployed)
	}
	return deployed, nil
}

// Switch makes a stored version live, or turns a flow off or on.
func (e *Engine) Switch(request protocol.Switch) error {
	request.From = map[string]uint64{"": e.serial}
	_, err := e.Append(protocol.FlowPartition(request.Flow), &protocol.Entry{Switch: &request})
	return err
}

// Start starts a run with an input, which is encoded as JSON, and returns its id.
func (e *Engine) Start(flow string, input any) (string, error) {
	data, err := json.Marshal(input)
	if err != nil {
		return "", err
	}
	return e.StartWith(protocol.Start{Flow: flow, Input: data})
}

// StartWith is Start with a business key, a version or an initiator.
func (e *Engine) StartWith(start protocol.Start) (string, error) {
	partition := protocol.FlowPartition(start.Flow)
	// Backoffs get their jitter from the id, so users' tests depend on how it is made.
	var noise [4]byte
	binary.BigEndian.PutUint32(noise[:], uint32(e.next())<<8)
	start.Run = protocol.DerivedRunID(start.Flow, e.now, 0, noise)
	reply, err := e.Append(partition, &protocol.Entry{Starts: []protocol.Start{start}})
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
	if err = cmp.Or(names.CheckEventName(event.Name, false), err); err == nil {
		e.route(event.Stream, protocol.Event{Name: event.Name, ID: event.ID, Data: data})
		e.settle()
	}
	return err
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
	reply, err := e.Append(partition, entry)
	e.advanceUntil(func() bool {
		if errors.Is(err, wire.Busy) {
			reply, err = e.Append(partition, entry)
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
	if command.Data, err = json.Marshal(data); err != nil {
		return err
	}
	return e.Do(user, command)
}

func partitionOf(run string) (int, error) {
	partition, ok := protocol.RunPartition(run)
	if !ok {
		return 0, wire.Errorf(wire.NotFound, "%.80q is not the id of a run", run)
	}
	return partition, nil
}

func (e *Engine) askAbout(run string, query *protocol.Query) (*protocol.Answer, error) {
	partition, err := partitionOf(run)
	if err != nil {
		return &protocol.Answer{}, err
	}
	return e.Ask(partition, query)
}

// Get returns a run with its nodes.
func (e *Engine) Get(id string) (*wire.Run, error) {
	answer, err := e.askAbout(id, &protocol.Query{Run: &protocol.RunQuery{ID: id}})
	return answer.Run, err
}

// Explain says what each unfinished node of a run waits for.
func (e *Engine) Explain(id string) (*wire.Explanation, error) {
	answer, err := e.askAbout(id, &protocol.Query{Explain: id})
	return answer.Explanation, err
}

// History returns all that happened to a run, or to one of its nodes.
func (e *Engine) History(id, node string) (all []wire.HistoryEvent, err error) {
	for query := (&wire.HistoryQuery{Run: id, Node: node}); ; {
		answer, err := e.askAbout(id, &protocol.Query{History: query})
		if err != nil {
			return nil, err
		}
		if all, query.Cursor = append(all, answer.History.Events...), answer.History.Next; query.Cursor == "" {
			return all, nil
		}
	}
}

// Runs lists the runs of a flow, or with none, of all flows, oldest first.
func (e *Engine) Runs(flow string) (all []wire.Run) {
	for n := range e.partitions {
		for filter := (&wire.RunFilter{Flow: flow}); ; {
			page := must(e.Ask(n, &protocol.Query{Runs: filter})).Runs
			if all = append(all, page...); len(page) < filter.Size() {
				break
			}
			filter.Cursor = page[len(page)-1].ID
		}
	}
	slices.SortFunc(all, func(a, b wire.Run) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// Inbox lists open human tasks.
func (e *Engine) Inbox(filter wire.InboxFilter) (items []wire.Item) {
	for n := range e.partitions {
		items = append(items, must(e.Ask(n, &protocol.Query{Inbox: &filter})).Items...)
	}
	slices.SortFunc(items, protocol.CompareItems)
	return items
}

// Refusals lists the latest events that flows could not use.
func (e *Engine) Refusals() (all []wire.Refusal) {
	for n := range e.partitions {
		all = append(all, must(e.Ask(n, &protocol.Query{Refusals: &wire.Page{}})).Refusals...)
	}
	return all
}
