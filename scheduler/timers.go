package scheduler

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A timer is an index key: its time, its kind and its subject.
type timerKind string

// The subjects of the kinds up to stepTimer begin with a run's id.
const (
	deadlineTimer timerKind = "a"
	resumeTimer   timerKind = "b"
	sweepTimer    timerKind = "c"
	stepTimer     timerKind = "d"
	cronTimer     timerKind = "e"
	gatherTimer   timerKind = "f"
	rateTimer     timerKind = "g"
	memoTimer     timerKind = "h"
)

const (
	timersPerTick = 2000
	// outage is how late a tick must be to mean that workers could not have reached the log either.
	outage = 2 * time.Second
)

func timerKey(at int64, kind timerKind, subject string) string {
	return timerIndex + ordered(at) + string(kind) + subject
}

func parseTimer(key string) (at int64, kind timerKind, subject string) {
	key = key[len(timerIndex):]
	return parseOrdered(key), timerKind(key[orderedLength : orderedLength+1]), key[orderedLength+1:]
}

func (c *Core) addTimer(at int64, kind timerKind, subject string) {
	c.state.Add(timerKey(at, kind, subject))
	c.nextTimer = min(c.nextTimer, at)
}

// moveTimer sets a stored time, and keeps the timer for it in step.
func (c *Core) moveTimer(stored *int64, at int64, kind timerKind, subject string) {
	if *stored == at {
		return
	}
	if *stored != 0 {
		c.state.Remove(timerKey(*stored, kind, subject))
	}
	if *stored = at; at != 0 {
		c.addTimer(at, kind, subject)
	}
}

// arm sets a step's timer after its Wake or Deadline has changed.
func (r *run) arm(s *step) {
	rare := s.Rare
	if at := min(cmp.Or(rare.Wake, rare.Deadline), cmp.Or(rare.Deadline, rare.Wake)); at != rare.Timer {
		r.c.moveTimer(&rare.Timer, at, stepTimer, stepName(r.id, s.Index))
	}
}

// NextTimer returns when to ask again, or the zero time if there is no timer. If it is not after now, a Tick is due.
func (c *Core) NextTimer(now time.Time) (next time.Time, err error) {
	defer failure(&err)
	if c.nextTimer <= now.UnixMicro() {
		first := c.timers(math.MaxInt64, 1)
		c.nextTimer = math.MaxInt64
		for _, key := range first {
			c.nextTimer, _, _ = parseTimer(key)
		}
	}
	if c.nextTimer == math.MaxInt64 {
		return time.Time{}, nil
	}
	return asTime(c.nextTimer), nil
}

// timers begins where the earliest can be, which spares the embedded store a walk over deleted keys.
func (c *Core) timers(before int64, limit int) []string {
	return c.state.Scan(Range{From: timerIndex + ordered(c.nextTimer), To: timerIndex + ordered(before), Limit: limit})
}

func (c *Core) tick() {
	due := c.timers(c.now+1, timersPerTick)
	var records []string
	for _, key := range due {
		switch _, kind, subject := parseTimer(key); {
		case kind <= stepTimer:
			records = append(records, subject[:wire.RunIDLength])
		case kind != cronTimer:
			records = append(records, subject)
		}
	}
	c.state.Prefetch(records...)
	for _, key := range due {
		c.state.Remove(key)
		at, kind, subject := parseTimer(key)
		if kind == sweepTimer && c.now-at > outage.Microseconds() && c.meta.Resumed < at {
			c.meta.Resumed = c.now
		}
		// A timer that cannot be fired must not keep the others from firing.
		_ = contain(func() { c.fire(at, kind, subject) })
		c.settle()
	}
}

// fire checks that a timer still stands, since an earlier one of the same tick may have moved it.
func (c *Core) fire(at int64, kind timerKind, subject string) {
	switch kind {
	case cronTimer:
		c.fireCron(at, subject)
	case gatherTimer:
		c.fireGather(at, subject)
	case rateTimer:
		c.fireRate(at, subject)
	case memoTimer:
		c.expireMemo(subject)
	default:
		if r := c.run(subject[:wire.RunIDLength]); r != nil {
			r.guard(func() { r.fire(at, kind, subject) })
		}
	}
}

func (r *run) fire(at int64, kind timerKind, subject string) {
	r.touch()
	switch {
	case kind == deadlineTimer && r.Body.Deadline == at:
		r.abort(wire.Failed, fmt.Sprintf("the run timed out after %v", r.flow.Timeout))
	case kind == sweepTimer && r.Body.Sweep == at:
		r.sweep()
	case kind == stepTimer:
		_, index := parseStepName(subject)
		if s := r.at(index); s.More().Timer == at {
			if s.Rare.Wake == at {
				r.wake(s)
			} else {
				r.timeOut(s)
			}
		}
	}
}

// wake ends a backoff or a sleep, or marks a human task as due.
func (r *run) wake(s *step) {
	switch {
	case s.State == record.Backoff:
		r.ready(s)
	case r.node(s).Kind == definitions.Human:
		r.overdue(s)
	default:
		r.succeed(s, record.Completed, nil)
	}
}

func (r *run) timeOut(s *step) {
	node := r.node(s)
	if s.State == record.Queued {
		message := fmt.Sprintf("timed out after %v in the queue: no worker took the task", node.QueueTimeout)
		// No attempt has begun that could tell the history.
		r.jot(&record.Note{Time: r.stamp(), Type: "node.timeout", Node: node.ID, Detail: message, Item: r.itemIndex(s)})
		r.fail(s, fault{message: message})
		return
	}
	r.sample(s, "timeout")
	r.stop(s)
	r.fail(s, fault{message: fmt.Sprintf("timed out after %v", cmp.Or(asDuration(s.Rare.Timeout), node.Timeout))})
}
