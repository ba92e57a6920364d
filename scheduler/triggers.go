package scheduler

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// route gives each event, once, to the flows that care for it.
func (c *Core) route(batch *wire.Events) {
	if batch.Epoch != c.meta.Routing {
		return
	}
	if batch.Rewind {
		c.rewind(batch)
		return
	}
	applied := cursorOf(c.meta.Cursors, batch.Stream)
	type delivery struct {
		flow  string
		event *wire.Event
	}
	var deliveries []delivery
	var marks []string
	for i := range batch.Events {
		event := &batch.Events[i]
		// A flow's routes are adjacent.
		var last string
		for _, route := range c.routes() {
			if event.Seq > applied && route.Flow != last && matches(route.Pattern, batch.Stream, event) {
				last, deliveries = route.Flow, append(deliveries, delivery{route.Flow, event})
				if event.ID != "" {
					marks = append(marks, eventKey(route.Flow, event.ID))
				}
			}
		}
	}
	c.state.Prefetch(marks...)
	for _, d := range deliveries {
		var err error
		if fault := contain(func() { err = c.deliver(d.flow, batch.Stream, d.event) }); fault != nil {
			err = fault
		}
		if err != nil {
			c.refuse(d.flow, d.event.Name, d.event.Data, err)
		}
		c.settle()
	}
	if batch.Through > applied {
		c.setCursor(batch.Stream, batch.Through, batch.Stored.UnixMicro())
		c.retireRoutes(batch.Stream, batch.Through)
	}
}

func (c *Core) deliver(id, stream string, event *wire.Event) error {
	stored := c.flowRecord(id)
	version := versionFor(stored, stream, event)
	listens := slices.DeleteFunc(slices.Clone(stored.Listens), func(listen record.Listen) bool { return !matches(record.Pattern{Name: listen.Event}, stream, event) })
	if version == 0 && len(listens) == 0 {
		return nil
	}
	if event.Fault != "" {
		return fmt.Errorf("%s", event.Fault)
	}
	if err := c.checkValue("the event", event.Data); err != nil {
		return err
	}
	data := decode(event.Data)
	if len(listens) > 0 {
		c.wakeWaits(id, listens, event, data)
	}
	if version == 0 || event.ID != "" && state.Get[record.Mark](c.state, eventKey(id, event.ID)) != nil {
		return nil
	}
	flow, scope := c.flow(id, version), triggerScope(event, data)
	for _, trigger := range flow.Triggers {
		for _, pattern := range trigger.Events {
			if trigger.Stream != stream || !definitions.EventMatches(pattern, event.Name) {
				continue
			}
			// An event starts a flow once: through the first trigger that takes it.
			if taken, err := c.pull(flow, version, trigger, pattern, event, scope); taken || err != nil {
				return err
			}
		}
	}
	return nil
}

func triggerScope(event *wire.Event, data any) fixed {
	return fixed{"event": data, "trigger": map[string]any{"name": event.Name, "id": event.ID, "time": event.Time.UTC().Format(time.RFC3339Nano)}}
}

// pull fires a trigger, if its condition holds.
func (c *Core) pull(flow *definitions.Flow, version int, trigger *definitions.Trigger, pattern string, event *wire.Event, scope fixed) (bool, error) {
	if holds, err := expression.Holds(trigger.When, scope); err != nil {
		return false, fmt.Errorf("when: %w", err)
	} else if !holds {
		return false, nil
	}
	input, err := evalJSON(trigger.Input, scope)
	if err != nil {
		return false, fmt.Errorf("input: %w", err)
	}
	key, known, err := expression.EvalKey(trigger.Key, scope)
	if err != nil {
		return false, fmt.Errorf("key: %w", err)
	} else if !known {
		key = ""
	}
	var mark string
	if event.ID != "" {
		mark = eventKey(flow.ID, event.ID)
	}
	if trigger.Debounce != nil && trigger.Input == nil {
		input = declaredInputs(flow, scope["event"])
	}
	if trigger.Debounce != nil || trigger.All != nil {
		return true, c.gather(flow.ID, version, trigger, scope, &record.Gathered{Name: pattern, Data: event.Data, Input: input, Key: key, Mark: mark, Trace: event.Trace})
	}
	if trigger.Input == nil {
		input = event.Data
	}
	o := &origin{first: trigger.Start, event: event, Start: wire.Start{Flow: flow.ID, Version: version, Input: input, Key: key, Trace: event.Trace}}
	if mark != "" {
		o.marks = []string{mark}
	}
	return true, c.startTriggered(o)
}

func (c *Core) startTriggered(o *origin) error {
	o.Run, o.marks = c.deriveID(o.Flow), append(o.marks, startMarks(&o.Start)...)
	if refused := c.start(o).Error; refused != nil {
		return refused
	}
	return nil
}

// refuse keeps an event that a flow could not use where an operator can see it.
func (c *Core) refuse(flow, event string, data []byte, cause error) {
	const keptData = 16 << 10
	if len(data) > keptData {
		data = marshal(shorten(string(data), keptData))
	}
	key := refusalIndex + ordered(c.now) + ordered(c.serial()) + strconv.Itoa(c.partition)
	c.state.Add(key)
	c.state.Shelve(key, &record.Refusal{Time: c.now, Flow: flow, Event: event, Reason: shorten(cause.Error(), maxErrorLength), Data: data})
	c.out.Samples = append(c.out.Samples, Sample{Kind: RefusalSample, Flow: flow})
}
