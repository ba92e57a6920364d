package owner

import (
	"context"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/ledger"
)

// tickPatience is how long a Tick may take to come back before another is sent.
const tickPatience = time.Second

// A clock turns due timers into Tick entries. The log's time rules, so it learns how far its own is off.
type clock struct {
	alarm *time.Timer
	// set is the log time that the alarm is set for.
	set time.Time
	// sent is when the Tick that is on its way left.
	sent   time.Time
	resent bool
	ahead  time.Duration
}

func (c *clock) now() time.Time { return time.Now().Add(-c.ahead) }

func (c *clock) observe(batch []ledger.Delivery) {
	for _, delivery := range batch {
		if delivery.Entry.Tick && !c.sent.IsZero() {
			// If several are on their way, there is no telling which this is.
			if !c.resent {
				c.ahead = c.sent.Sub(delivery.Time)
			}
			c.sent = time.Time{}
		}
	}
}

func (o *owner) keepTime(context.Context) error {
	c := &o.clock
	if !c.sent.IsZero() && time.Since(c.sent) < tickPatience {
		return nil
	}
	now := c.now()
	horizon := o.routing.horizon(now)
	next, err := o.ledger.NextTimer(now)
	if err != nil {
		return err
	}
	held, err := o.ledger.NextHeld(horizon)
	if err != nil {
		return err
	}
	if held.After(horizon) {
		o.routing.reach(held)
	}
	dueBy := func(timer, moment time.Time) bool { return !timer.IsZero() && !timer.After(moment) }
	switch {
	case dueBy(next, now), dueBy(held, horizon):
		c.resent = !c.sent.IsZero()
		c.sent = time.Now()
		o.log.Drop(&protocol.Entry{Tick: true, Horizon: horizon.UnixMicro()})
	case !next.IsZero() && !next.Equal(c.set):
		c.set = next
		c.alarm.Reset(next.Sub(now))
	}
	return nil
}
