// Package trigger starts runs on events, on sets of them, and on schedules.
package trigger

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/catalog"
	"github.com/braidflow/braid/scheduler/internal/chain"
	"github.com/braidflow/braid/scheduler/internal/ids"
	"github.com/braidflow/braid/scheduler/internal/refusal"
	"github.com/braidflow/braid/scheduler/internal/route"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/start"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/timer"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// Triggers are those of one partition's flows.
type Triggers struct {
	State    *state.State
	Turn     *turn.Turn
	IDs      *ids.IDs
	Timers   *timer.Timers
	Catalog  *catalog.Catalog
	Runs     *runs.Table
	Chains   *chain.Chains
	Starter  *start.Starter
	Refusals *refusal.Refusals
}

// A firing is an event at one trigger.
type firing struct {
	flow    *plan.Flow
	version int
	trigger *plan.Trigger
	// pattern is the one of the trigger's that the event matched.
	pattern string
	event   *protocol.Event
	data    any
	turn    *turn.Turn
	// alias and arrival are those of an event from a stream.
	alias    string
	arrival  *refusal.Arrival
	disabled bool
}

// time is in the zone of a schedule, so that its date is the one that the schedule's author means.
func (f *firing) time() time.Time {
	if f.trigger.Schedule != nil && f.flow.Edition != plan.FirstEdition {
		if zone, err := calendar.Zone(f.trigger.Schedule.Zone); err == nil {
			return f.event.Time.In(zone)
		}
	}
	return f.event.Time.UTC()
}

func (f *firing) scope() expression.Scope {
	about := map[string]any{"name": f.event.Name, "id": f.event.ID, "time": f.time().Format(time.RFC3339Nano)}
	return language.Charged(language.Values{"event": f.data, "trigger": about}, f.turn.Spend)
}

// Deliver starts a flow once with an event: through the first trigger that takes it.
func (t *Triggers) Deliver(d *route.Delivery, data any) error {
	alias := t.Alias(d)
	if d.Version == 0 || t.isTaken(alias) {
		return nil
	}
	flow, setAside := t.Catalog.Plan(d.Flow, d.Version)
	if setAside != nil {
		return setAside
	}
	if flow.Edition != plan.LatestEdition {
		data = jsonvalue.Reader(flow.Edition).MustDecode(d.Event.Data)
	}
	for _, trigger := range flow.Triggers {
		for _, pattern := range trigger.Events {
			if trigger.Stream != d.Stream || !names.EventMatches(pattern, d.Event.Name) {
				continue
			}
			f := &firing{
				flow: flow, version: d.Version, trigger: trigger, pattern: pattern, event: d.Event, data: data, turn: t.Turn,
				alias: alias, arrival: refusal.ArrivalOf(d.Stream, d.Event), disabled: d.Disabled,
			}
			if taken, err := t.fire(f); taken || err != nil {
				return err
			}
		}
	}
	return nil
}

// Listens reports whether a flow has a trigger for the events of a name.
func Listens(flow *plan.Flow, stream, name string) bool {
	matches := func(pattern string) bool { return names.EventMatches(pattern, name) }
	return slices.ContainsFunc(flow.Triggers, func(trigger *plan.Trigger) bool {
		return trigger.Stream == stream && slices.ContainsFunc(trigger.Events, matches)
	})
}

// Alias returns the one under which an event starts a flow only once, if it has an id.
func (t *Triggers) Alias(d *route.Delivery) string {
	switch {
	case d.Event.ID == "":
		return ""
	case d.Stream != "" && t.Turn.IDsByStream:
		return runs.EventAlias(d.Flow, d.Event.ID, d.Stream)
	}
	return runs.EventAlias(d.Flow, d.Event.ID)
}

func (t *Triggers) isTaken(alias string) (taken bool) {
	if alias != "" {
		_, taken = t.Runs.Alias(alias)
	}
	return taken
}

// fire starts a run, or gathers the event for one, if the trigger's condition holds.
func (t *Triggers) fire(f *firing) (taken bool, err error) {
	trigger, event, scope := f.trigger, f.event, f.scope()
	holds, err := expression.Holds(trigger.When, scope)
	if err != nil {
		return false, fmt.Errorf("when: %w", err)
	}
	if !holds {
		return false, nil
	}
	if f.disabled {
		return false, errors.New("the flow was disabled")
	}
	input, err := expression.JSON(trigger.Input, scope)
	if err != nil {
		return false, fmt.Errorf("input: %w", err)
	}
	businessKey, known, err := expression.Key(trigger.Key, scope)
	if err != nil {
		return false, fmt.Errorf("key: %w", err)
	}
	if !known {
		businessKey = ""
	}
	chained, err := t.Chains.Extend(event.Chain, f.flow.ID, event.Seq)
	if err != nil {
		return false, err
	}
	if trigger.Debounce != nil || trigger.All != nil {
		return true, t.gather(f, &gathered{
			Name: f.pattern, Data: event.Data, Input: input, Key: businessKey, Alias: f.alias, Trace: event.Trace,
			Chain: chained, Arrival: f.arrival,
		})
	}
	if trigger.Input == nil {
		input = event.Data
	}
	origin := &start.Origin{First: trigger.Start, Event: event, Chain: chained}
	origin.Start = protocol.Start{Flow: f.flow.ID, Version: f.version, Input: input, Key: businessKey, Trace: event.Trace}
	if f.alias != "" {
		origin.Aliases = []string{f.alias}
	}
	return true, t.start(origin)
}

func (t *Triggers) start(origin *start.Origin) error {
	origin.Run = t.IDs.Run(origin.Flow)
	if refused := t.Starter.Start(origin).Error; refused != nil {
		return refused
	}
	return nil
}
