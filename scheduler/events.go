package scheduler

import (
	"errors"
	"fmt"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/refusal"
	"github.com/braidflow/braid/scheduler/internal/route"
	"github.com/braidflow/braid/scheduler/internal/trigger"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// route gives each event, once, to the flows that care for it.
func (c *Core) route(batch *protocol.Events) {
	deliveries := c.routes.Take(batch)
	var aliases []string
	for _, d := range deliveries {
		if alias := c.triggers.Alias(&d); alias != "" {
			aliases = append(aliases, alias)
		}
	}
	c.state.Prefetch(aliases...)
	for i := range deliveries {
		d := &deliveries[i]
		if err := c.deliver(d); err != nil {
			c.refusals.Add(d.Flow, d.Event.Name, d.Event.Data, refusal.ArrivalOf(d.Stream, d.Event), err)
		}
		c.runs.Settle()
	}
}

// offer gives refused events to the triggers of their flow's live version. Its waits have had them.
func (c *Core) offer(request *protocol.Offer) *protocol.Reply {
	flow, version, refused := c.catalog.Resolve(request.Flow, 0)
	if refused == nil && c.catalog.Disabled(request.Flow) {
		refused = wire.Errorf(wire.Conflict, "the flow %q is disabled", request.Flow)
	}
	if refused != nil {
		return &protocol.Reply{Error: refused}
	}
	count, cursor := c.refusals.Offer(request, func(stream string, event *protocol.Event) error {
		defer c.runs.Settle()
		if !trigger.Listens(flow, stream, event.Name) {
			return fmt.Errorf("version %d has no trigger for it", version)
		}
		return c.deliver(&route.Delivery{Flow: flow.ID, Stream: stream, Event: event, Version: version})
	})
	return &protocol.Reply{Count: count, Cursor: cursor}
}

// deliver says why a flow cannot use an event, if it cannot.
func (c *Core) deliver(d *route.Delivery) (err error) {
	if fault := turn.Contain(func() { err = c.tryDelivery(d) }); fault != nil {
		return fault
	}
	return err
}

func (c *Core) tryDelivery(d *route.Delivery) error {
	if d.Event.Fault != "" {
		return errors.New(d.Event.Fault)
	}
	if err := c.turn.CheckValue("the event", d.Event.Data); err != nil {
		return err
	}
	data := jsonvalue.MustDecode(d.Event.Data)
	c.correlator.Deliver(d.Flow, d.Listens, d.Event, data)
	return c.triggers.Deliver(d, data)
}
