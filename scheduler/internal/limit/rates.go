package limit

import (
	"slices"

	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/timer"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// bucketsPerPeriod bounds a rate's record. A bucket counts until its last start is a period old,
// so no window ever holds more than the limit.
const bucketsPerPeriod = 64

// Rates are those of one partition.
type Rates struct {
	state  *state.State
	turn   *turn.Turn
	timers *timer.Timers
	runs   *runs.Table
}

// NewRates returns the rates in a state.
func NewRates(s *state.State, current *turn.Turn, timers *timer.Timers, table *runs.Table) *Rates {
	return &Rates{s, current, timers, table}
}

// Take counts a step's start, or parks it until its turn. A task is counted when a worker
// takes it, so that tasks which waited for workers do not all start at once.
func (l *Rates) Take(r *run.Run, s *run.Step) (allowed bool) {
	rule := r.Node(s).Rate
	if rule == nil {
		return true
	}
	name, now := "R/"+run.RateOf(s), l.turn.Now
	starts := state.Edit[rate](l.state, name)
	raised := rule.Limit > starts.Limit
	starts.Limit = rule.Limit
	starts.Per = rule.Per.Microseconds()

	allowed = starts.room(now) > 0 && (!starts.Line || s.Has(record.Released))
	s.Flags &^= record.Released
	if allowed {
		starts.count(now)
	} else {
		r.Park(s, name+"/"+key.Ordered(s.Queued))
		starts.Line = true
	}

	switch {
	case raised && starts.Line:
		// A new version has made room for the line.
		l.timers.Move(&starts.Due, now, timer.Rate, name)
	case starts.Due == 0 || len(starts.Buckets) > 0 && starts.nextRoom(now) < starts.Due:
		l.timers.Move(&starts.Due, starts.nextRoom(now), timer.Rate, name)
	}
	return allowed
}

// room forgets the starts that no longer count, and returns how many more are allowed.
func (r *rate) room(now int64) int {
	r.Buckets = slices.DeleteFunc(r.Buckets, func(b bucket) bool { return b.Last+r.Per <= now })
	room := r.Limit
	for _, b := range r.Buckets {
		room -= b.Count
	}
	return room
}

func (r *rate) count(now int64) {
	last := len(r.Buckets) - 1
	if last < 0 || now-r.Buckets[last].First >= r.Per/bucketsPerPeriod {
		r.Buckets = append(r.Buckets, bucket{First: now})
		last++
	}
	r.Buckets[last].Last = now
	r.Buckets[last].Count++
}

func (r *rate) nextRoom(now int64) int64 {
	if len(r.Buckets) == 0 {
		return now + r.Per
	}
	return r.Buckets[0].Last + r.Per
}

// Fire releases as many parked steps as a rate has room for.
func (l *Rates) Fire(due timer.Timer) {
	name, now := due.Subject, l.turn.Now
	starts := state.Get[rate](l.state, name)
	if starts == nil || starts.Due != due.At {
		return
	}
	l.state.Put(name, starts)
	if room := starts.room(now); room > 0 && starts.Line {
		line := l.state.Scan(state.Prefix(name+"/", room+1))
		starts.Line = len(line) > room
		for r, s := range l.runs.Steps(line[:min(room, len(line))]) {
			l.runs.Change(r, func() {
				r.Edit(s.Index).Flags |= record.Released
				r.Ready(s)
			})
		}
	}
	if starts.Line || len(starts.Buckets) > 0 {
		l.timers.Move(&starts.Due, starts.nextRoom(now), timer.Rate, name)
	} else {
		l.state.Delete(name)
	}
}
