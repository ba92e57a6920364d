// Package timer keeps a partition's timers, each as one index key: its time, its kind and its subject.
package timer

import (
	"math"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// The lists of timers.
const (
	// Running timers fire when they are due.
	Running = "t/"
	// Held timers are due, and wait for the events that were stored before them.
	Held = "h/"
)

// A Kind says whose a timer is.
type Kind string

// The kinds. The subjects of those up to Step begin with a run's id, and those after Cron are keys of records.
const (
	Deadline Kind = "a"
	Resume   Kind = "b"
	Sweep    Kind = "c"
	Step     Kind = "d"
	Cron     Kind = "e"
	Gather   Kind = "f"
	Rate     Kind = "g"
	Memo     Kind = "h"
)

// A Timer is due at a time.
type Timer struct {
	At      int64
	Kind    Kind
	Subject string
}

// Record returns the key of the record that firing the timer reads first, if there is one.
func (t Timer) Record() string {
	switch {
	case t.Kind <= Step:
		return t.Subject[:protocol.RunIDLength]
	case t.Kind == Cron:
		return ""
	}
	return t.Subject
}

func (t Timer) key() string { return key.Ordered(t.At) + string(t.Kind) + t.Subject }

func parse(stored string) Timer {
	rest := stored[key.OrderedLength:]
	return Timer{At: key.ParseOrdered(stored), Kind: Kind(rest[:1]), Subject: rest[1:]}
}

// Timers are one list of a partition.
type Timers struct {
	state  *state.State
	prefix string
	// earliest is no later than the earliest timer.
	earliest int64
}

// New returns a list of timers in a state.
func New(s *state.State, list string) *Timers { return &Timers{state: s, prefix: list} }

// Add sets a timer.
func (t *Timers) Add(timer Timer) {
	t.state.Add(t.prefix + timer.key())
	t.earliest = min(t.earliest, timer.At)
}

// Remove takes a timer away.
func (t *Timers) Remove(timer Timer) { t.state.Remove(t.prefix + timer.key()) }

// Move sets a stored time, and keeps the timer for it in step. A time of 0 is none.
func (t *Timers) Move(stored *int64, at int64, kind Kind, subject string) {
	if *stored == at {
		return
	}
	if *stored != 0 {
		t.Remove(Timer{*stored, kind, subject})
	}
	if at != 0 {
		t.Add(Timer{at, kind, subject})
	}
	*stored = at
}

// Before returns the first timers that are earlier than a time.
func (t *Timers) Before(end int64, limit int) (timers []Timer) {
	// Beginning where the earliest can be spares the embedded store a walk over deleted keys.
	span := state.Range{From: t.prefix + key.Ordered(t.earliest), To: t.prefix + key.Ordered(end), Limit: limit}
	for _, stored := range t.state.Scan(span) {
		timers = append(timers, parse(stored[len(t.prefix):]))
	}
	return timers
}

// Next returns when to ask again, or 0 if there is no timer. If that is not after now, a timer is due.
func (t *Timers) Next(now int64) int64 {
	if t.earliest <= now {
		first := t.Before(math.MaxInt64, 1)
		t.earliest = math.MaxInt64
		if first != nil {
			t.earliest = first[0].At
		}
	}
	if t.earliest == math.MaxInt64 {
		return 0
	}
	return t.earliest
}
