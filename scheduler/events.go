package scheduler

import (
	"errors"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/route"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// route gives each event, once, to the flows that care for it.
func (c *Core) route(batch *protocol.Events) {
	deliveries := c.routes.Take(batch)
	var aliases []string
	for _, d := range deliveries {
		if alias := runs.EventAlias(d.Flow, d.Event.ID); alias != "" {
			aliases = append(aliases, alias)
		}
	}
	c.state.Prefetch(aliases...)
	for i := range deliveries {
		d := &deliveries[i]
		var err error
		if fault := turn.Contain(func() { err = c.deliver(d) }); fault != nil {
			err = fault
		}
		if err != nil {
			c.refusals.Add(d.Flow, d.Event.Name, d.Event.Data, err)
		}
		c.runs.Settle()
	}
}

func (c *Core) deliver(d *route.Delivery) error {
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
