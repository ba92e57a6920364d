package scheduler

import (
	"math/bits"
	"slices"
	"time"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

const (
	keptMinutes     = 24 * 60
	microsPerMinute = int64(time.Minute / time.Microsecond)
)

// A SampleKind says what a Sample measures.
type SampleKind uint8

// The kinds of sample.
const (
	// AttemptSample is a task's attempt that ended. Its outcome is completed, failed, timeout or lost.
	AttemptSample SampleKind = iota
	// RunSample is a run that ended. Its outcome is its status.
	RunSample
	// RefusalSample is an event that a flow could not use.
	RefusalSample
)

// A Sample is one measurement for metrics and logs.
type Sample struct {
	Kind                           SampleKind
	Flow, Run, Node, Type, Outcome string
	// Attempt counts from 1.
	Attempt int
	// Waited is how long a first attempt was queued; Took is how long the attempt or the run lasted.
	Waited, Took time.Duration
}

func (r *run) sample(s *step, outcome string) {
	if s.Worker == "" {
		return
	}
	node := r.node(s)
	sample := Sample{Flow: r.Flow, Run: r.id, Node: node.ID, Type: node.Type, Outcome: outcome, Attempt: s.Attempt, Took: asDuration(max(r.c.now-s.Started, 0))}
	if s.Attempt == 1 {
		sample.Waited = asDuration(s.Started - s.Queued)
	}
	r.c.out.Samples = append(r.c.out.Samples, sample)
}

// minute returns the counts of the present minute, in a ring that holds a day.
func (c *Core) minute() *record.Minute {
	if now := c.now / microsPerMinute; c.thisMinute == nil || c.thisMinute.Minute != now {
		if c.thisMinute = state.Edit[record.Minute](c.state, minuteKey(now)); c.thisMinute.Minute != now {
			*c.thisMinute = record.Minute{Minute: now}
		}
	}
	return c.thisMinute
}

func (r *run) countEnd() {
	minute, took := r.c.minute(), asDuration(r.Ended-r.Created)
	r.c.out.Samples = append(r.c.out.Samples, Sample{Kind: RunSample, Flow: r.Flow, Run: r.id, Outcome: r.Status, Took: took})
	switch r.status() {
	case wire.Failed:
		minute.Failed++
	case wire.Cancelled:
		minute.Cancelled++
	default:
		minute.Completed++
		bucket := bits.Len64(uint64(took.Milliseconds()))
		for len(minute.Durations) <= bucket {
			minute.Durations = append(minute.Durations, 0)
		}
		minute.Durations[bucket]++
	}
}

func (c *Core) stats(minutes int) *wire.Stats {
	stats := &wire.Stats{OpenRuns: c.meta.Open, DeadLetters: c.meta.Dead}
	for _, q := range c.allQueues() {
		c.front(q.Queue, 1, func(_ *run, s *step) {
			stats.Queues = append(stats.Queues, wire.Queue{Type: q.taskType, Ref: q.Ref, Depth: q.Depth, Oldest: asTime(s.Queued)})
		})
	}
	now := c.now / microsPerMinute
	var keys []string
	for back := range int64(min(minutes, keptMinutes)) {
		keys = append(keys, minuteKey(now-back))
	}
	c.state.Prefetch(keys...)
	for back, key := range slices.Backward(keys) {
		if m := state.Get[record.Minute](c.state, key); m != nil && m.Minute == now-int64(back) {
			stats.Minutes = append(stats.Minutes, wire.Minute{
				Time: asTime(m.Minute * microsPerMinute), Started: m.Started, Completed: m.Completed, Failed: m.Failed, Cancelled: m.Cancelled,
				Durations: slices.Clone(m.Durations),
			})
		}
	}
	return stats
}
