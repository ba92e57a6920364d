package scheduler

import (
	"cmp"
	"time"

	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/timer"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

const (
	timersPerTick = 2000
	// outage is how late a tick must be to mean that workers could not have reached the log either.
	outage = 2 * time.Second
)

// tick fires the timers that are due, as far as the budget goes. The rest stay due, and keep their order.
func (c *Core) tick(horizon int64) {
	routed := min(c.turn.Now, cmp.Or(horizon, c.turn.Now))
	if first := c.held.Next(routed); first != 0 && first <= routed {
		c.fireAll(c.held, routed, routed)
	}
	c.fireAll(c.timers, c.turn.Now, routed)
}

// fireAll takes the timers of a list that are due by a time. One that an event could still beat is held.
func (c *Core) fireAll(list *timer.Timers, by, routed int64) {
	due := list.Before(by+1, timersPerTick)
	var records []string
	for _, each := range due {
		if name := each.Record(); name != "" {
			records = append(records, name)
		}
	}
	c.state.Prefetch(records...)
	for _, each := range due {
		// Runs that have yielded do not keep other timers waiting.
		if c.turn.Overdrawn() || c.turn.Spent() && each.Kind == timer.Resume {
			continue
		}
		list.Remove(each)
		if each.At > routed && c.racesEvents(each) {
			c.held.Add(each)
			continue
		}
		late := record.Duration(c.turn.Now - each.At)
		if each.Kind == timer.Sweep && late > outage && c.head.Get().Resumed < each.At {
			c.head.Edit().Resumed = c.turn.Now
		}
		_ = turn.Contain(func() { c.fire(each) }) // one timer must not keep the others from firing
		c.runs.Settle()
	}
	c.resuming = c.turn.Spent()
}

// racesEvents reports whether an event that was stored before a timer's time would change what it does.
func (c *Core) racesEvents(due timer.Timer) (races bool) {
	if due.Kind != timer.Deadline && due.Kind != timer.Step {
		return due.Kind == timer.Gather
	}
	// A run that cannot be read is left to its firing.
	_ = turn.Contain(func() {
		r := c.runs.Get(due.Record())
		races = r != nil && r.RacesEvents(due)
	})
	return races
}

func (c *Core) fire(due timer.Timer) {
	switch due.Kind {
	case timer.Cron:
		c.triggers.FireCron(due)
	case timer.Gather:
		c.triggers.FireGather(due)
	case timer.Rate:
		c.rates.Fire(due)
	case timer.Memo:
		c.memos.Fire(due)
	default:
		if r := c.runs.Get(due.Record()); r != nil {
			c.runs.Change(r, func() { r.Fire(due, c.head.Get().Resumed) })
		}
	}
}
