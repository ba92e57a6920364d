package owner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// sets is a flow with an all trigger.
type sets struct {
	*switchboard
	names  []string
	within time.Duration
	events []setEvent
}

type setEvent struct {
	keyedEvent
	name string
	time time.Time
}

func (w *world) newSets() triggered {
	s := &sets{names: []string{"paid", "packed", "signed"}[:2+w.random.IntN(2)], within: pick(w, []time.Duration{100 * time.Millisecond, longTimeout})}
	s.switchboard = w.newSwitchboard(func(int) (string, []string) {
		return fmt.Sprintf(`{all: {events: [%s], key: "${event.key}", within: %v}}`, strings.Join(s.names, ", "), s.within), nil
	})
	return s
}

func (s *sets) act() {
	var event setEvent
	switch roll := s.random.IntN(20); {
	case s.settings[len(s.settings)-1].disabled:
		return
	case roll == 0 && !s.busy():
		// Events that are still on their way count, even if the flow is disabled behind them.
		pick(s.world, []func(){s.deployNext, s.rollBack, func() { s.disable(true) }})()
		return
	case roll < 4 && len(s.events) > 0 && s.within == longTimeout:
		// The id of a refused event is forgotten, so only those that cannot have been refused are repeated.
		if event = pick(s.world, s.events); event.Key == nil {
			return
		}
	default:
		event = setEvent{keyedEvent{len(s.events), pick(s.world, []*int{new(0), new(0), new(0), new(1), new(1), nil})}, pick(s.world, s.names), s.now}
		s.events = append(s.events, event)
	}
	s.emit(event.name, fmt.Sprint("part", event.ID), string(must(protocol.Marshal(event.keyedEvent))))
}

func (*sets) stop() {}

// check walks the events of each key: each stretch of them must have become one run, or been refused when its time was up.
func (s *sets) check(runs []*wire.Run, refused []wire.Refusal) {
	type outcome struct {
		time   time.Time
		events map[string]keyedEvent
		ran    bool
	}
	type input struct{ Events map[string]keyedEvent }
	// An outcome is filed under the last of its events.
	outcomes := map[int]outcome{}
	file := func(o outcome) {
		last := slices.MaxFunc(slices.Collect(maps.Values(o.events)), func(a, b keyedEvent) int { return a.ID - b.ID }).ID
		expect(outcomes[last].events == nil, "the event %d ended two sets", last)
		outcomes[last] = o
	}
	for _, run := range runs {
		file(outcome{run.Created, decoded[input](run.Input).Events, true})
	}
	// The events of a set are refused one by one, in one turn.
	type expiry struct {
		time time.Time
		key  int
	}
	expired := map[expiry]map[string]keyedEvent{}
	for _, refusal := range refused {
		event := decoded[keyedEvent](refusal.Data)
		if event.Key == nil {
			file(outcome{events: map[string]keyedEvent{refusal.Event: event}})
			continue
		}
		set := expiry{refusal.Time, *event.Key}
		if expired[set] == nil {
			expired[set] = map[string]keyedEvent{}
		}
		expired[set][refusal.Event] = event
	}
	for set, events := range expired {
		file(outcome{set.time, events, false})
	}
	open, began := map[int]map[string]int{}, map[int]time.Time{}
	for id, event := range s.events {
		o, ends := outcomes[id]
		if event.Key == nil {
			expect(ends && !o.ran, "the event %d has no key, and was not refused", id)
			continue
		}
		key := *event.Key
		if open[key] == nil {
			open[key], began[key] = map[string]int{}, event.time
		}
		open[key][event.name] = id
		expect(o.ran == (len(open[key]) == len(s.names)), "the event %d left the set as %v, and a run started: %v", id, open[key], o.ran)
		if ends {
			expect(maps.EqualFunc(open[key], o.events, func(id int, got keyedEvent) bool { return id == got.ID }), "the set %v ended as %+v", open[key], o.events)
			expect(o.ran || o.time.Sub(began[key]) >= s.within, "the set %v was refused before its time was up", open[key])
			s.reach(completeSet, o.ran)
			s.reach(expiredSet, !o.ran)
			delete(open, key)
		}
	}
	expect(len(open) == 0, "the sets %v neither ran nor were refused", open)
}
