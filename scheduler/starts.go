package scheduler

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/google/uuid"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

const maxKeyLength = 1024

// An origin is a request for a run, from wherever it comes.
type origin struct {
	wire.Start
	// marks are the keys under which an earlier run would be found.
	marks []string
	// first replaces the flow's first nodes.
	first      *definitions.Node
	event      *wire.Event
	gather     string
	ancestors  []string
	parentStep int
}

func startMarks(start *wire.Start) (marks []string) {
	if start.Key != "" {
		marks = append(marks, businessKey(start.Flow, start.Key))
	}
	if start.IdempotencyKey != "" {
		marks = append(marks, requestKey(start.Flow, start.IdempotencyKey))
	}
	return marks
}

func (c *Core) startAll(starts []wire.Start) *wire.Reply {
	reply := &wire.Reply{Starts: make([]wire.Started, len(starts))}
	for i := range starts {
		reply.Starts[i] = c.startRequested(&starts[i])
		c.settle()
	}
	return reply
}

func (c *Core) startRequested(start *wire.Start) wire.Started {
	if partition, ok := wire.RunPartition(start.Run); !ok || partition != c.partition || len(start.Run) != wire.RunIDLength || uuid.Validate(start.Run) != nil {
		return wire.Started{Error: wire.Errorf(wire.Invalid, "%.80q is not a run id for partition %d", start.Run, c.partition)}
	}
	if c.header(start.Run) != nil {
		return wire.Started{Run: start.Run}
	}
	if err := c.checkValue("the input", start.Input); err != nil {
		return wire.Started{Error: wire.Errorf(wire.TooLarge, "%v", err)}
	}
	if start.Actor == nil {
		start.Actor = c.actor
	}
	return c.start(&origin{Start: *start, marks: startMarks(start)})
}

func (c *Core) start(o *origin) wire.Started {
	for _, key := range o.marks {
		if mark := state.Get[record.Mark](c.state, key); mark != nil && mark.Run != "" {
			return wire.Started{Run: mark.Run, Existed: true}
		}
	}
	flow, version, refused := c.resolve(o.Flow, o.Version)
	if refused != nil {
		return wire.Started{Error: refused}
	}
	if o.Version == 0 && c.flowRecord(o.Flow).Disabled {
		return wire.Started{Error: wire.Errorf(wire.Conflict, "the flow %q is disabled", o.Flow)}
	}
	if len(o.Key) > maxKeyLength {
		return wire.Started{Error: wire.Errorf(wire.Invalid, "the business key is %d bytes, and the limit is %d", len(o.Key), maxKeyLength)}
	}
	r := &run{flow: flow, Run: record.Run{
		Flow: flow.ID, Version: version, Key: o.Key, Created: c.now, Ancestors: o.ancestors,
		Body: &record.Body{Trace: shorten(o.Trace, maxKeyLength), Stamp: c.now, Gather: o.gather, ParentStep: o.parentStep},
	}}
	if o.Actor != nil {
		r.Initiator = o.Actor.Name
	}
	if o.event != nil && o.event.Seq != 0 {
		r.Body.Since, r.Body.Cause = o.event.Time.UnixMicro(), o.event.Seq
	}
	c.adopt(r, o.Run)
	input, err := r.prepare(o.Input)
	if err != nil {
		return wire.Started{Error: wire.Errorf(wire.Invalid, "the input of %q: %v", flow.ID, err)}
	}
	c.state.Create(r.id, r)
	c.meta.LastRun = max(c.meta.LastRun, r.id)
	r.guard(func() { r.launch(o, input) })
	return wire.Started{Run: r.id}
}

// prepare does all that can refuse a start, before anything is stored.
func (r *run) prepare(input []byte) (_ []byte, err error) {
	flow := r.flow
	if isNull(input) {
		input = []byte("{}")
	}
	if flow.Inputs != nil || flow.HasVariables() {
		object, err := flow.Inputs.Apply(decode(input))
		if err != nil {
			return nil, err
		}
		if input, err = encode(object); err != nil {
			return nil, err
		}
	}
	if flow.Concurrency != nil {
		r.input = decode(input)
		r.Body.Slot, err = r.slotName()
	}
	return input, err
}

func (r *run) slotName() (string, error) {
	key, err := expression.EvalText(r.flow.Concurrency.Key, r.scope(&step{}))
	return "c/" + digest(r.Flow, key), err
}

func (r *run) launch(o *origin, input []byte) {
	r.Body.Input = r.keep(input)
	r.allocate(1)
	root := r.at(0)
	root.State = record.Active
	r.openFrame(root)
	first := r.flow.Starts
	if o.first != nil {
		first = []*definitions.Node{o.first}
	}
	for _, node := range first {
		r.ready(r.upcoming(root, node))
	}
	if r.flow.HasVariables() {
		r.Body.Vars = r.keep(input)
		if name := r.flow.InitiatorVariable; name != "" && r.Initiator != "" {
			_ = r.setVariables(map[string]any{name: r.Initiator}) // a name cannot make an input unencodable
		}
	}
	r.c.minute().Started++
	r.enter()
	// A run that was skipped has not used up its key.
	if r.Body.Closing == "" {
		r.Marks = slices.Clone(o.marks)
	}
	for _, key := range r.Marks {
		r.c.state.Shelve(key, &record.Mark{Run: r.id})
	}
}

// deriveID makes the id of a run that no caller named. Like a caller's, it is a version 7 UUID.
func (c *Core) deriveID(flow string) string {
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(append(slices.Clip(c.meta.Seed), byte(c.partition)), c.serial()))
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], uint64(c.now/1000)<<16|0x7000|uint64(c.now%1000*4096/1000))
	// The serial keeps the runs of one entry in order.
	binary.BigEndian.PutUint32(id[8:], 0x80<<24|uint32(c.meta.Serial&0xffffff))
	copy(id[12:], sum[:])
	return wire.RunID(id, wire.FlowPartition(flow))
}
