package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// Limits of one debounced run. Events beyond them wait for the next.
const (
	maxGatheredBytes  = 16 << 20
	maxGatheredEvents = 50_000
)

// disabledRecheck is how often events that gathered before their flow was disabled look whether it still is.
const disabledRecheck = time.Minute

func gatheredKey(gather string, n int) string { return gather + "/" + strconv.Itoa(n) }

// gather adds an event to those of its key, for a debounce or an all trigger.
func (c *Core) gather(flow string, version int, trigger *definitions.Trigger, scope fixed, event *record.Gathered) error {
	kind, groupBy := "all", expression.Expr(nil)
	if trigger.Debounce != nil {
		kind, groupBy = "debounce", trigger.Debounce.Key
	} else {
		groupBy = trigger.All.Key
	}
	group, known, err := expression.EvalKey(groupBy, scope)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", kind, err)
	case !known && trigger.All != nil:
		return errors.New("all: the key is null, so the event belongs to no set")
	}
	// A trigger is known by its events, so that a new version carries on with what was gathered.
	key := "G/" + digest(append([]string{flow, kind, group, trigger.Stream}, trigger.Events...)...)
	g := state.Edit[record.Gather](c.state, key)
	if g.Flow = flow; g.Taken == g.Count {
		g.First = c.now
	}
	c.state.Shelve(gatheredKey(key, g.Count), event)
	if g.Count++; event.Mark != "" {
		c.state.Shelve(event.Mark, &record.Mark{})
	}
	if rule := trigger.Debounce; rule != nil {
		c.moveTimer(&g.Due, min(c.now+rule.Quiet.Microseconds(), g.First+rule.Max.Microseconds()), gatherTimer, key)
		return nil
	}
	if !slices.Contains(g.Names, event.Name) {
		g.Names = append(g.Names, event.Name)
	}
	c.moveTimer(&g.Due, g.First+trigger.All.Within.Microseconds(), gatherTimer, key)
	if len(g.Names) == len(trigger.Events) {
		c.moveTimer(&g.Due, 0, gatherTimer, key)
		c.release(key, g, version, nil)
	}
	return nil
}

// declaredInputs picks from an event's data the fields that the flow's inputs name, or gives nil.
func declaredInputs(flow *definitions.Flow, data any) []byte {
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
	return state.Must(encode(picked))
}

func (c *Core) fireGather(at int64, key string) {
	g := state.Get[record.Gather](c.state, key)
	if g == nil || g.Due != at {
		return
	}
	g.Due = 0
	c.state.Put(key, g)
	switch {
	case g.Names != nil:
		c.release(key, g, 0, fmt.Errorf("only %q came for one key, and the other events did not follow in time", g.Names))
	case g.Running != "":
	case c.flowRecord(g.Flow).Disabled:
		c.moveTimer(&g.Due, c.now+disabledRecheck.Microseconds(), gatherTimer, key)
	default:
		c.release(key, g, 0, nil)
	}
}

// holdGather keeps events gathering while a debounced run is open, as it is again after a retry.
func (r *run) holdGather(open bool) {
	g := state.Edit[record.Gather](r.c.state, r.Body.Gather)
	if g.Running = strings.Replace(g.Running, r.id, "", 1); open {
		g.Running += r.id
	}
	r.c.reviewGather(r.Body.Gather)
}

// reviewGather lets what has gathered start the next run, once none is open.
func (c *Core) reviewGather(key string) {
	switch g := state.Edit[record.Gather](c.state, key); {
	case g.Running != "":
	case g.Taken == g.Count:
		c.state.Delete(key)
	case g.Due == 0:
		c.moveTimer(&g.Due, c.now, gatherTimer, key)
	}
}

func (c *Core) takeGathered(key string, g *record.Gather) (events []*record.Gathered) {
	const perRead = 500
	for size := 0; g.Taken < g.Count && (g.Names != nil || size < maxGatheredBytes && len(events) < maxGatheredEvents); g.Taken++ {
		if len(events)%perRead == 0 {
			var keys []string
			for n := g.Taken; n < min(g.Count, g.Taken+perRead); n++ {
				keys = append(keys, gatheredKey(key, n))
			}
			c.state.Prefetch(keys...)
		}
		event := state.Get[record.Gathered](c.state, gatheredKey(key, g.Taken))
		c.state.Delete(gatheredKey(key, g.Taken))
		events, size = append(events, event), size+len(event.Data)
	}
	return events
}

// release starts a run of a version, or with 0 of the live one, with the gathered events. With a cause, it refuses them.
func (c *Core) release(key string, g *record.Gather, version int, cause error) {
	events := c.takeGathered(key, g)
	last := events[len(events)-1]
	o := &origin{Start: wire.Start{Flow: g.Flow, Version: version, Key: last.Key, Trace: last.Trace}}
	var list []any
	byName := map[string]any{}
	for _, event := range events {
		data := decode(event.Data)
		if list, byName[event.Name] = append(list, data), data; event.Mark != "" {
			o.marks = append(o.marks, event.Mark)
		}
	}
	input, _ := decode(last.Input).(map[string]any)
	if input == nil {
		input = map[string]any{}
	}
	if input["events"] = byName; g.Names == nil {
		input["events"], o.gather = list, key
	}
	var err error
	if o.Input, err = encode(input); cause == nil && err == nil {
		err = c.startTriggered(o)
	}
	if cause != nil {
		err = cause
	}
	if err != nil {
		c.refuse(g.Flow, last.Name, o.Input, err)
	}
	for _, event := range events {
		if mark := event.Mark; mark != "" && state.Get[record.Mark](c.state, mark).Run == "" {
			c.state.Delete(mark)
		}
	}
	c.reviewGather(key)
}
