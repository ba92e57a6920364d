package owner

import (
	"context"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/ledger"
)

const (
	// tickPatience is how long a Tick may take to come back before another is sent.
	tickPatience = time.Second
	// routerPatience is how long a new owner's timers may wait for the events that were stored before it came.
	routerPatience = 10 * time.Second
)

// A clock turns due timers into Tick entries. The log's time rules, so it learns how far its own is off.
type clock struct {
	alarm *time.Timer
	// set is the log time that the alarm is set for.
	set time.Time
	// sent is when the Tick that is on its way left.
	sent   time.Time
	resent bool
	ahead  time.Duration
	// held is the time until which timers wait for routers that are behind.
	held time.Time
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
	// An event that came in time during an outage must not lose to the timeout that it answers.
	if o.routing.behind > 0 && time.Now().Before(c.held) {
		return nil
	}
	c.held = time.Time{}
	if !c.sent.IsZero() && time.Since(c.sent) < tickPatience {
		return nil
	}
	now := c.now()
	next, err := o.ledger.NextTimer(now)
	switch {
	case err != nil || next.IsZero():
	case !next.After(now):
		c.resent = !c.sent.IsZero()
		c.sent = time.Now()
		o.log.Drop(&protocol.Entry{Tick: true})
	case !next.Equal(c.set):
		c.set = next
		c.alarm.Reset(next.Sub(now))
	}
	return err
}
