package flowtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// maxStops bounds a wait that a schedule, a reminder or an open task would keep going for ever.
const maxStops = 20_000

// Now returns the virtual time.
func (e *Engine) Now() time.Time { return e.now }

// Advance moves the clock, and stops at each timer on the way.
func (e *Engine) Advance(by time.Duration) {
	until := e.now.Add(by)
	for next := e.NextTimer(); !next.IsZero() && !next.After(until); next = e.NextTimer() {
		e.moveTo(next)
	}
	e.moveTo(until)
}

// Outage moves the clock with every scheduler down, and then starts them again.
func (e *Engine) Outage(lasting time.Duration) {
	for _, p := range e.partitions {
		p.restart()
	}
	e.moveTo(e.now.Add(lasting))
}

// NextTimer returns when something next happens by itself, or the zero time if nothing will.
func (e *Engine) NextTimer() (next time.Time) {
	consider := func(at time.Time) {
		if !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	for _, p := range e.partitions {
		// Asked from far ahead, the core gives the exact time and not a bound.
		consider(must(p.ledger.NextTimer(e.now.Add(2 * calendar.MaxDuration))))
	}
	for _, a := range e.open {
		consider(a.due)
	}
	return next
}

func (e *Engine) moveTo(at time.Time) {
	if at.After(e.now) {
		e.now = at
	}
	e.renewLeases()
	e.settle()
}

func (e *Engine) tick() (fired bool) {
	for n, p := range e.partitions {
		if must(p.ledger.TickDue(e.now)) {
			e.apply(n, &protocol.Entry{Tick: true})
			fired = true
		}
	}
	return fired
}

// advanceUntil goes from timer to timer until a condition holds, or a task has no mock.
func (e *Engine) advanceUntil(done func() bool) {
	for stops := 0; stops < maxStops && !done() && e.unmocked() == nil; stops++ {
		next := e.NextTimer()
		if next.IsZero() {
			return
		}
		e.moveTo(next)
	}
}

// Wait moves the clock until a run has ended. If it cannot end, the error says what it waits for.
func (e *Engine) Wait(id string) (*wire.Run, error) {
	e.advanceUntil(func() bool {
		answer, err := e.askAbout(id, &protocol.Query{Run: &protocol.RunQuery{ID: id, Brief: true}})
		return err != nil || answer.Run.Status.Ended()
	})
	run, err := e.Get(id)
	if err != nil || run.Status.Ended() {
		return run, err
	}
	if err := e.unmocked(); err != nil {
		return run, err
	}
	return run, fmt.Errorf("the run does not end: %s", e.waits(id))
}

// waits sums up what holds an open run, and its children.
func (e *Engine) waits(id string) string {
	explanation := must(e.Explain(id))
	var lines []string
	if explanation.Summary != "" {
		lines = append(lines, explanation.Summary)
	}
	for _, node := range slices.Sorted(maps.Keys(explanation.Nodes)) {
		switch wait := explanation.Nodes[node]; wait.Reason {
		case "predecessors", "blocked":
		case "child":
			lines = append(lines, fmt.Sprintf("%s: waits for its child (%s)", node, e.waits(wait.On[0])))
		default:
			lines = append(lines, node+": "+wait.Message)
		}
	}
	return strings.Join(lines, "; ")
}
