package scheduler

import (
	"fmt"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// bucketsPerPeriod bounds a rate's record. A bucket counts until its last start is a period old,
// so no window ever holds more than the limit.
const bucketsPerPeriod = 64

func (r *run) nameRate(s *step, node *definitions.Node) error {
	if node.Rate == nil {
		return nil
	}
	key, err := expression.EvalText(node.Rate.Key, r.scope(s))
	if err != nil {
		return fmt.Errorf("rate: %w", err)
	}
	s.Edit().Rate = "R/" + digest(r.Flow, node.ID, key)
	return nil
}

// withinRate counts the step's start, or parks it until its turn. A task is counted when
// a worker takes it, so that tasks which waited for workers do not all start at once.
func (r *run) withinRate(s *step, node *definitions.Node) bool {
	if node.Rate == nil {
		return true
	}
	c, key := r.c, s.Rare.Rate
	rate := state.Edit[record.Rate](c.state, key)
	raised := node.Rate.Limit > rate.Limit
	rate.Limit, rate.Per = node.Rate.Limit, node.Rate.Per.Microseconds()
	within := c.room(rate) > 0 && (!rate.Line || s.Has(record.Released))
	s.Flags &^= record.Released
	if last := len(rate.Buckets) - 1; !within {
		r.setState(s, record.Parked)
		r.index(s, key+"/"+ordered(s.Queued))
		rate.Line = true
	} else if last >= 0 && c.now-rate.Buckets[last].First < rate.Per/bucketsPerPeriod {
		rate.Buckets[last].Last, rate.Buckets[last].Count = c.now, rate.Buckets[last].Count+1
	} else {
		rate.Buckets = append(rate.Buckets, record.Bucket{First: c.now, Last: c.now, Count: 1})
	}
	if rate.Due == 0 || len(rate.Buckets) > 0 && rate.Buckets[0].Last+rate.Per < rate.Due {
		c.scheduleRate(key, rate)
	}
	if raised && rate.Line {
		// A new version has made room for the line.
		c.moveTimer(&rate.Due, c.now, rateTimer, key)
	}
	return within
}

func (c *Core) room(rate *record.Rate) int {
	rate.Buckets = slices.DeleteFunc(rate.Buckets, func(b record.Bucket) bool { return b.Last+rate.Per <= c.now })
	room := rate.Limit
	for _, bucket := range rate.Buckets {
		room -= bucket.Count
	}
	return room
}

func (c *Core) scheduleRate(key string, rate *record.Rate) {
	due := c.now + rate.Per
	if len(rate.Buckets) > 0 {
		due = rate.Buckets[0].Last + rate.Per
	}
	c.moveTimer(&rate.Due, due, rateTimer, key)
}

func (c *Core) fireRate(at int64, key string) {
	rate := state.Get[record.Rate](c.state, key)
	if rate == nil || rate.Due != at {
		return
	}
	c.state.Put(key, rate)
	if room := c.room(rate); room > 0 && rate.Line {
		line := c.state.Scan(state.Prefix(key+"/", room+1))
		rate.Line = len(line) > room
		c.eachStep(line[:min(room, len(line))], func(r *run, s *step) {
			s = r.at(s.Index)
			s.Flags |= record.Released
			r.ready(s)
		})
	}
	if rate.Line || len(rate.Buckets) > 0 {
		c.scheduleRate(key, rate)
	} else {
		c.state.Delete(key)
	}
}
