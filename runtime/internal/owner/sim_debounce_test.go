package owner

import (
	"fmt"
	"slices"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	debounceQuiet = 50 * time.Millisecond
	debounceMax   = 150 * time.Millisecond
)

// A keyedEvent is the data of an event that gathers with others. Ids count from 0.
type keyedEvent struct {
	ID  int  `json:"id"`
	Key *int `json:"key"`
}

type debounce struct {
	*switchboard
	events []burstEvent
}

type burstEvent struct {
	keyedEvent
	first time.Time
	// Whether the flow takes the event is open if a copy met a change on its way.
	must, may bool
}

func (w *world) newDebounce() triggered {
	return &debounce{switchboard: w.newSwitchboard(func(int) (string, []string) {
		return fmt.Sprintf(`{event: burst, debounce: {key: "${event.key}", quiet: %v, max: %v}}`, debounceQuiet, debounceMax), nil
	})}
}

func (d *debounce) act() {
	if d.chance(10) {
		d.change()
		return
	}
	if len(d.events) == 0 || d.chance(70) {
		d.events = append(d.events, burstEvent{keyedEvent: keyedEvent{len(d.events), new(d.random.IntN(2))}, first: d.now})
	}
	event := &d.events[len(d.events)-1]
	event.must = event.must || !slices.ContainsFunc(d.settings, func(s setting) bool { return s.disabled })
	event.may = event.may || slices.ContainsFunc(d.settings, func(s setting) bool { return !s.disabled })
	d.emit("burst", fmt.Sprint("burst", event.ID), string(must(protocol.Marshal(event.keyedEvent))))
}

func (d *debounce) stop() { d.disable(false) }

func (d *debounce) check(runs []*wire.Run, refused []wire.Refusal) {
	expect(len(refused) == 0, "debounced events were refused: %+v", refused)
	taken, lastID, lastRun := map[int]bool{}, map[int]int{0: -1, 1: -1}, map[int]*wire.Run{}
	for _, run := range runs {
		events := decoded[struct{ Events []keyedEvent }](run.Input).Events
		key := *events[0].Key
		for _, event := range events {
			expect(*event.Key == key && event.ID > lastID[key], "the debounced run %s has %s after the event %d", run.ID, run.Input, lastID[key])
			taken[event.ID], lastID[key] = true, event.ID
		}
		quiet, full := d.events[lastID[key]].first.Add(debounceQuiet), d.events[events[0].ID].first.Add(debounceMax)
		expect(!run.Created.Before(quiet) || !run.Created.Before(full), "the debounced run %s began before its burst was over", run.ID)
		if before := lastRun[key]; before != nil && !d.operated {
			expect(run.Created.Add(stampSlack).After(before.Ended), "the debounced run %s began while %s was open", run.ID, before.ID)
			d.reach(gatheredDuringARun, d.events[events[0].ID].first.Before(before.Ended))
		}
		lastRun[key] = run
	}
	for id, event := range d.events {
		expect(taken[id] || !event.must, "no debounced run has the event %d", id)
		expect(!taken[id] || event.may, "a debounced run has the event %d, which came while the flow was disabled", id)
	}
}
