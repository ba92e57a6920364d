// Package stats counts a partition's runs by the minute, and collects a batch's samples for metrics and logs.
package stats

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

const (
	keptMinutes     = 24 * 60
	microsPerMinute = int64(time.Minute / time.Microsecond)
)

// A Kind says what a Sample measures.
type Kind uint8

// The kinds of sample.
const (
	// Attempt is a task's attempt that ended. Its outcome is completed, failed, timeout or lost.
	Attempt Kind = iota
	// Run is a run that ended. Its outcome is its status.
	Run
	// Refusal is an event that a flow could not use.
	Refusal
)

// A Sample is one measurement.
type Sample struct {
	Kind                           Kind
	Flow, Run, Node, Type, Outcome string
	// Attempt counts from 1.
	Attempt int
	// Waited is how long a first attempt was queued; Took is how long the attempt or the run lasted.
	Waited, Took time.Duration
}

// Stats are those of one partition.
type Stats struct {
	state *state.State
	turn  *turn.Turn

	// These last for one batch.
	present *minute
	samples []Sample
}

// New returns the counts in a state.
func New(s *state.State, current *turn.Turn) *Stats { return &Stats{state: s, turn: current} }

// Expect makes room for a number of samples.
func (s *Stats) Expect(count int) { s.samples = slices.Grow(s.samples, count) }

// Add keeps a sample until the batch ends.
func (s *Stats) Add(sample Sample) { s.samples = append(s.samples, sample) }

// EndBatch hands over the samples.
func (s *Stats) EndBatch() []Sample {
	samples := s.samples
	s.present, s.samples = nil, nil
	return samples
}

// The minutes are a ring that holds a day.
func minuteKey(n int64) string { return "M/" + strconv.FormatInt(n%keptMinutes, 10) }

func (s *Stats) minute() *minute {
	now := s.turn.Now / microsPerMinute
	if s.present == nil || s.present.Minute != now {
		stored, _ := state.Try[minute](s.state, minuteKey(now)) // a damaged one begins again
		s.present = cmp.Or(stored, &minute{})
		s.state.Put(minuteKey(now), s.present)
	}
	if s.present.Minute != now {
		*s.present = minute{Minute: now}
	}
	return s.present
}

// Started counts a new run.
func (s *Stats) Started() { s.minute().Started++ }

// Ended counts a run that has ended.
func (s *Stats) Ended(flow, run string, status wire.Status, took time.Duration) {
	s.Add(Sample{Kind: Run, Flow: flow, Run: run, Outcome: string(status), Took: took})
	switch counts := s.minute(); status {
	case wire.Failed:
		counts.Failed++
	case wire.Cancelled:
		counts.Cancelled++
	default:
		counts.Completed++
		bucket := bits.Len64(uint64(took.Milliseconds()))
		for len(counts.Durations) <= bucket {
			counts.Durations = append(counts.Durations, 0)
		}
		counts.Durations[bucket]++
	}
}

// Minutes returns those of the latest in which anything happened, oldest first.
func (s *Stats) Minutes(count int) (minutes []wire.Minute) {
	now := s.turn.Now / microsPerMinute
	var keys []string
	for back := range int64(min(count, keptMinutes)) {
		keys = append(keys, minuteKey(now-back))
	}
	s.state.Prefetch(keys...)
	for back, key := range slices.Backward(keys) {
		if m, _ := state.Try[minute](s.state, key); m != nil && m.Minute == now-int64(back) {
			minutes = append(minutes, wire.Minute{
				Time: record.Time(m.Minute * microsPerMinute), Durations: slices.Clone(m.Durations),
				Started: m.Started, Completed: m.Completed, Failed: m.Failed, Cancelled: m.Cancelled,
			})
		}
	}
	return minutes
}
