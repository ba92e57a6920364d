package correlate

import (
	"strings"

	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// lookBack finds the first event that came since the run began, and that the node has not taken in an earlier pass.
func (c *Correlator) lookBack(r *run.Run, s *run.Step, place string) (found string) {
	lookback := r.Node(s).Listen.Lookback
	if lookback == 0 {
		return ""
	}
	since := key.Ordered(r.Created)
	if r.Body.Cause != 0 {
		since = key.Ordered(r.Body.Since) + key.Ordered(r.Body.Cause+1)
	}
	recent := state.Prefix(place, 1)
	recent.From = place + max(since, key.Ordered(r.Now()-lookback.Microseconds()))
	activation := s
	if s.Has(record.Item) {
		activation = r.Peek(s.Scope)
	}
	first := c.state.Scan(recent)
	// With nothing to take, a long loop is spared the walk through its passes.
	if len(first) > 0 && activation.Prev != 0 {
		recent.From = max(recent.From, lastHeard(r, activation, place)+"\x00")
		first = c.state.Scan(recent)
	}
	if len(first) == 0 {
		return ""
	}
	return first[0]
}

// trail has, by a wait's step, the last event that the steps before it took in each place.
// It spares a long loop a walk through all its passes for each one of them.
type trail map[int]map[string]string

// lastHeard returns the key of the last event that a wait's earlier activations took in a place.
func lastHeard(r *run.Run, s *run.Step, place string) string {
	if last := heard.Of(r.Peek(s.Prev)).Key; strings.HasPrefix(last, place) {
		return last
	}
	known := run.Scratch[trail](r)
	if *known == nil {
		*known = trail{}
	}
	if byPlace, ok := (*known)[s.Index]; ok {
		return byPlace[place]
	}
	byPlace, final := map[string]string{}, true
	var events []string
	for earlier := r.Peek(s.Prev); earlier.Index != 0; earlier = r.Peek(earlier.Prev) {
		events = append(events, heardBy(r, earlier)...)
		final = final && !earlier.State.Live()
		if before, ok := (*known)[earlier.Index]; ok {
			byPlace = before
			delete(*known, earlier.Index)
			break
		}
	}
	for _, event := range events {
		its := event[:len(place)] // all places are of one length
		byPlace[its] = max(byPlace[its], event)
	}
	if final {
		(*known)[s.Index] = byPlace
	}
	return byPlace[place]
}

// heardBy lists the events that a step or its items took.
func heardBy(r *run.Run, s *run.Step) (events []string) {
	if event := heard.Of(s).Key; event != "" {
		return []string{event}
	}
	for i := 0; s.Frame != nil && i < s.Frame.Total; i++ {
		events = append(events, heardBy(r, r.Peek(s.Frame.Base+i))...)
	}
	return events
}
