package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/start"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/timer"
)

const (
	// Events beyond these limits of one debounced run wait for the next.
	maxGatheredBytes  = 16 << 20
	maxGatheredEvents = 50_000
	// disabledRecheck is how often events that gathered before their flow was disabled look whether it still is.
	disabledRecheck = time.Minute
)

func gatheredKey(name string, n int) string { return name + "/" + strconv.Itoa(n) }

// gatherKey knows a trigger by its events, so that a new version carries on with what was gathered.
func gatherKey(f *firing) (string, error) {
	var kind string
	var groupBy *plan.Expr
	if rule := f.trigger.Debounce; rule != nil {
		kind, groupBy = "debounce", rule.Key
	} else {
		kind, groupBy = "all", f.trigger.All.Key
	}
	group, known, err := expression.Key(groupBy, f.scope())
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", kind, err)
	case !known && f.trigger.All != nil:
		return "", errors.New("all: the key is null, so the event belongs to no set")
	}
	return "G/" + key.Digest(append([]string{f.flow.ID, kind, group, f.trigger.Stream}, f.trigger.Events...)...), nil
}

// gather adds an event to those of its key.
func (t *Triggers) gather(f *firing, event *gathered) error {
	name, err := gatherKey(f)
	if err != nil {
		return err
	}
	trigger, g := f.trigger, state.Edit[gather](t.State, name)
	g.Flow = f.flow.ID
	if g.Taken == g.Count {
		g.First = t.Turn.Now
	}
	if trigger.Debounce != nil && trigger.Input == nil {
		event.Input = declaredInputs(f.flow, f.data)
	}
	t.State.Shelve(gatheredKey(name, g.Count), event)
	g.Count++
	if event.Alias != "" {
		t.Runs.Reserve(event.Alias)
	}
	if rule := trigger.Debounce; rule != nil {
		t.Timers.Move(&g.Due, min(t.Turn.After(rule.Quiet), g.First+rule.Max.Microseconds()), timer.Gather, name)
		return nil
	}
	if !slices.Contains(g.Names, event.Name) {
		g.Names = append(g.Names, event.Name)
	}
	if len(g.Names) != len(trigger.Events) {
		t.Timers.Move(&g.Due, g.First+trigger.All.Within.Microseconds(), timer.Gather, name)
		return nil
	}
	t.Timers.Move(&g.Due, 0, timer.Gather, name)
	t.release(name, g, f.version, nil)
	return nil
}

// declaredInputs picks from an event's data the fields that the flow's inputs name, or gives nil.
func declaredInputs(flow *plan.Flow, data any) []byte {
	object, _ := data.(map[string]any)
	picked := map[string]any{}
	for _, field := range flow.Inputs {
		if value, ok := object[field.Name]; ok {
			picked[field.Name] = value
		}
	}
	if len(picked) == 0 {
		return nil
	}
	return state.Must(jsonvalue.Encode(picked))
}

// FireGather ends a quiet time, or the wait for the rest of a set.
func (t *Triggers) FireGather(due timer.Timer) {
	name := due.Subject
	g := state.Get[gather](t.State, name)
	if g == nil || g.Due != due.At {
		return
	}
	g.Due = 0
	t.State.Put(name, g)
	t.forgetLostRuns(g)
	switch {
	case g.Names != nil:
		t.release(name, g, 0, fmt.Errorf("only %q came for one key, and the other events did not follow in time", g.Names))
	case g.Running != "":
	case t.Catalog.Disabled(g.Flow):
		t.Timers.Move(&g.Due, t.Turn.After(disabledRecheck), timer.Gather, name)
	default:
		t.release(name, g, 0, nil)
	}
}

// forgetLostRuns is for those that have lost their header, and so could not say what they held up.
func (t *Triggers) forgetLostRuns(g *gather) {
	for each := range slices.Chunk([]byte(g.Running), protocol.RunIDLength) {
		if r := t.Runs.Header(string(each)); r == nil || r.Aside {
			g.Running = strings.Replace(g.Running, string(each), "", 1)
		}
	}
}

// Hold keeps events gathering while a debounced run is open, as it is again after a retry.
func (t *Triggers) Hold(r *run.Run, open bool) {
	if r.Body.Gather == "" {
		return
	}
	g := state.Edit[gather](t.State, r.Body.Gather)
	g.Running = strings.Replace(g.Running, r.ID, "", 1)
	if open {
		g.Running += r.ID
	}
	t.review(r.Body.Gather)
}

// review lets what has gathered start the next run, once none is open.
func (t *Triggers) review(name string) {
	switch g := state.Edit[gather](t.State, name); {
	case g.Running != "":
	case g.Taken == g.Count:
		t.State.Delete(name)
	case g.Due == 0:
		t.Timers.Move(&g.Due, t.Turn.Now, timer.Gather, name)
	}
}

// take removes the events of one run.
func (t *Triggers) take(name string, g *gather) (events []*gathered) {
	const perRead = 500
	for size := 0; g.Taken < g.Count; g.Taken++ {
		if isSet := g.Names != nil; !isSet && (size >= maxGatheredBytes || len(events) >= maxGatheredEvents) {
			break
		}
		if len(events)%perRead == 0 {
			var keys []string
			for n := g.Taken; n < min(g.Count, g.Taken+perRead); n++ {
				keys = append(keys, gatheredKey(name, n))
			}
			t.State.Prefetch(keys...)
		}
		event := state.Get[gathered](t.State, gatheredKey(name, g.Taken))
		t.State.Delete(gatheredKey(name, g.Taken))
		events = append(events, event)
		size += len(event.Data)
	}
	return events
}

// release starts a run of a version, or with 0 of the live one, with the gathered events. With a cause, it refuses them.
func (t *Triggers) release(name string, g *gather, version int, cause error) {
	events, isSet := t.take(name, g), g.Names != nil
	if !isSet && t.Turn.KeepRefused {
		events = t.refuseMisfits(g.Flow, events)
	}
	last := events[len(events)-1]
	input, err := inputOf(events, isSet, t.readerOf(g.Flow, version))
	origin := &start.Origin{Start: protocol.Start{Flow: g.Flow, Version: version, Input: input, Key: last.Key, Trace: last.Trace}}
	origin.Chain = last.Chain
	if !isSet {
		origin.Gather = name
	}
	for _, event := range events {
		if event.Alias != "" {
			origin.Aliases = append(origin.Aliases, event.Alias)
		}
	}
	err = cmp.Or(cause, err)
	if err == nil {
		err = t.start(origin)
	}
	switch {
	case err == nil:
	case t.Turn.KeepRefused:
		for _, event := range events {
			t.refuse(g.Flow, event, err)
		}
	default:
		t.Refusals.Add(g.Flow, last.Name, input, nil, err)
	}
	for _, alias := range origin.Aliases {
		t.Runs.Release(alias)
	}
	t.review(name)
}

func (t *Triggers) readerOf(id string, version int) jsonvalue.Reader {
	flow, _, refused := t.Catalog.Resolve(id, version)
	if refused != nil {
		return jsonvalue.Reader(plan.FirstEdition)
	}
	return jsonvalue.Reader(flow.Edition)
}

// refuseMisfits takes away the last events while they would spoil the run's input, so that the others still get it.
func (t *Triggers) refuseMisfits(id string, events []*gathered) []*gathered {
	flow, _, _ := t.Catalog.Resolve(id, 0)
	for flow != nil && flow.Inputs != nil && len(events) > 1 {
		last := events[len(events)-1]
		values := jsonvalue.Reader(flow.Edition)
		fields, _ := values.MustDecode(last.Input).(map[string]any)
		_, misfit := values.ApplyFields(flow.Inputs, jsonvalue.Merged(fields, map[string]any{"events": []any{}}))
		if misfit == nil {
			break
		}
		t.refuse(id, last, fmt.Errorf("the input of %q: %w", id, misfit))
		events = events[:len(events)-1]
	}
	return events
}

func (t *Triggers) refuse(flow string, event *gathered, cause error) {
	name := event.Name
	if event.Arrival != nil {
		name = event.Arrival.Name
	}
	t.Refusals.Add(flow, name, event.Data, event.Arrival, cause)
	if event.Alias != "" {
		t.Runs.Release(event.Alias)
	}
}

// inputOf is the last event's input, with "events": the data of each, by name for a set, or else as a list.
func inputOf(events []*gathered, isSet bool, values jsonvalue.Reader) ([]byte, error) {
	var list []any
	byName := map[string]any{}
	for _, event := range events {
		data := values.MustDecode(event.Data)
		list = append(list, data)
		byName[event.Name] = data
	}
	last, _ := values.MustDecode(events[len(events)-1].Input).(map[string]any)
	input := jsonvalue.Merged(last)
	input["events"] = list
	if isSet {
		input["events"] = byName
	}
	return jsonvalue.Encode(input)
}
