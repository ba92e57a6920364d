package scheduler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A wait and an event meet in the index, under a digest of the values that must be equal.
const (
	waitIndex   = "w/"
	recentIndex = "e/"
	signalIndex = "g/"

	maxKeptSignals = 1000
	stepsPerRead   = 1000
)

// meeting compares values as text, so that an id of 3 meets an id of "3".
func meeting(flow, event string, fields []string, values []any) string {
	texts := append([]string{flow, event}, fields...)
	for _, value := range values {
		text, err := expression.Text(value)
		if value == nil || err != nil {
			text = "\x00"
		}
		texts = append(texts, text)
	}
	return digest(texts...) + "/"
}

func field(data any, path string) any {
	object, _ := data.(map[string]any)
	if value, ok := object[path]; ok {
		return value
	}
	if first, rest, nested := strings.Cut(path, "."); nested {
		return field(object[first], rest)
	}
	return nil
}

func (r *run) listen(s *step, listen *definitions.Listen) error {
	node := r.node(s)
	if at := slices.IndexFunc(r.Body.Signals, func(signal record.Signal) bool { return r.answersTo(node, signal.Name) }); at >= 0 {
		data := r.Body.Signals[at].Data
		r.Body.Signals = trimmed(slices.Delete(r.Body.Signals, at, at+1))
		r.succeed(s, record.Completed, r.json(data))
		return nil
	}
	if listen.Event != "" {
		values, err := matchValues(listen, r.scope(s))
		if err != nil {
			return fmt.Errorf("match: %w", err)
		}
		place := meeting(r.Flow, listen.Event, listen.Fields, values)
		if r.lookBack(s, listen, recentIndex+place) {
			return nil
		}
		r.index(s, waitIndex+place)
	}
	r.index(s, r.signalPlace(node))
	return nil
}

// matchValues refuses a null that was not written as one, since it would match every event that lacks the field.
func matchValues(listen *definitions.Listen, scope expression.Scope) (values []any, err error) {
	for i, e := range listen.Values {
		value, err := e.Eval(scope)
		if err != nil {
			return nil, err
		}
		if _, fixed := e.(expression.Constant); value == nil && !fixed {
			return nil, fmt.Errorf("the value for %q is null", listen.Fields[i])
		}
		values = append(values, value)
	}
	return values, nil
}

// lookBack takes the first event that came since the run began, and that the node has not taken in an earlier pass.
func (r *run) lookBack(s *step, listen *definitions.Listen, place string) bool {
	if listen.Lookback == 0 {
		return false
	}
	recent := state.Prefix(place, 1)
	since := place + ordered(r.Created)
	if r.Body.Cause != 0 {
		since = place + ordered(r.Body.Since) + ordered(r.Body.Cause+1)
	}
	recent.From = max(since, place+ordered(r.c.now-listen.Lookback.Microseconds()))
	activation := s
	if s.Has(record.Item) {
		activation = r.peek(s.Scope)
	}
	// With nothing to take, a long loop is spared the walk through its passes.
	if activation.Prev != 0 {
		if len(r.c.state.Scan(recent)) == 0 {
			return false
		}
		recent.From = max(recent.From, r.lastHeard(activation, place)+"\x00")
	}
	for _, key := range r.c.state.Scan(recent) {
		s.Edit().Heard = key
		r.succeed(s, record.Completed, state.Get[record.Memo](r.c.state, key).Data)
		return true
	}
	return false
}

// mayWait reports whether a flow has a run that is open, or that has failed and would look back after a retry.
func (c *Core) mayWait(flow string) bool {
	tally := state.Get[record.Tally](c.state, tallyKey(flow))
	return tally != nil && (tally.Open > 0 || len(c.state.Scan(state.Prefix(statusIndex(flow, wire.Failed), 1))) > 0)
}

func (c *Core) wakeWaits(flow string, listens []record.Listen, event *wire.Event, data any) {
	if !c.mayWait(flow) {
		return
	}
	if event.ID != "" {
		seen := "H/" + digest(flow, event.ID)
		if c.recall(seen) != nil {
			return
		}
		c.remember(seen, receiptLife, &record.Memo{})
	}
	for _, listen := range listens {
		values := make([]any, len(listen.Fields))
		for i, path := range listen.Fields {
			values[i] = field(data, path)
		}
		place := meeting(flow, listen.Event, listen.Fields, values)
		heard := recentIndex + place + ordered(event.Time.UnixMicro()) + ordered(event.Seq)
		if listen.Lookback > 0 {
			c.state.Add(heard)
			c.remember(heard, asDuration(listen.Lookback), &record.Memo{Data: event.Data})
		}
		for keys := range c.state.Pages(state.Prefix(waitIndex+place, stepsPerRead)) {
			c.eachStep(keys, func(r *run, s *step) {
				early := r.Body.Cause == 0 && event.Time.UnixMicro() < r.Created
				// A signal that the run threw itself was given to its nodes at once.
				own := r.node(s).Listen.Broadcast && strings.HasPrefix(event.ID, r.id+"/")
				if s.State == record.Waiting && !early && !own {
					s = r.at(s.Index)
					s.Rare.Heard = heard
					r.guard(func() { r.succeed(s, record.Completed, event.Data) })
				}
			})
		}
	}
}

func (r *run) signalPlace(node *definitions.Node) string { return signalIndex + digest(r.id, node.ID) }

func (r *run) answersTo(node *definitions.Node, signal string) bool {
	return node.Listen != nil && signal != "" && (node.Listen.Signal == signal || r.flow.Form == definitions.BPMN && node.ID == signal)
}

// listeners returns the index keys of the steps that a signal would wake.
func (r *run) listeners(name string) (keys []string) {
	for _, node := range r.flow.Nodes {
		if r.answersTo(node, name) {
			limit := 1
			if node.Listen.Broadcast {
				limit = definitions.MaxItems
			}
			keys = append(keys, r.c.state.Scan(state.Prefix(r.signalPlace(node), limit))...)
		}
	}
	return keys
}

func (r *run) wakeListeners(keys []string, data []byte) {
	r.c.eachStep(keys, func(r *run, s *step) {
		if s.State == record.Waiting {
			r.succeed(r.at(s.Index), record.Completed, data)
		}
	})
}

// signal wakes each node that waits for a name. If none does yet, the first that will takes it.
func (r *run) signal(name string, data []byte) *wire.Error {
	if !slices.ContainsFunc(r.flow.Nodes, func(node *definitions.Node) bool { return r.answersTo(node, name) }) {
		var known []string
		for _, node := range r.flow.Nodes {
			if node.Listen != nil && node.Listen.Signal != "" {
				known = append(known, node.Listen.Signal)
			}
		}
		return wire.Errorf(wire.Conflict, "no node of %q waits for the signal %.220q%s", r.Flow, name, definitions.Suggest(name, known))
	}
	waiting := r.recipients(r.listeners(name))
	if waiting == nil && len(r.Body.Signals) >= maxKeptSignals {
		return wire.Errorf(wire.Conflict, "the run already keeps %d signals that no node has taken", maxKeptSignals)
	}
	kept := r.keep(data)
	r.note("run.signal", "", name, kept)
	if waiting == nil {
		r.Body.Signals = append(r.Body.Signals, record.Signal{Name: name, Data: kept})
	}
	r.wakeListeners(waiting, data)
	return nil
}

// raise throws a BPMN signal. The run hears it before the step ends, which may be the end of a scope that listens.
func (r *run) raise(s *step, node *definitions.Node) {
	data := r.json(s.With)
	if err := r.c.checkValue("the signal", data); err != nil {
		r.fail(s, fault{message: err.Error(), permanent: true})
		return
	}
	if s.Ref != "" {
		r.c.row.Effects = append(r.c.row.Effects, Effect{Kind: EventEffect, Name: s.Ref, ID: r.taskKey(s), Data: data})
	}
	if r.wakeListeners(r.withoutMessages(r.listeners(node.Signal)), data); s.State == record.Waiting {
		r.succeed(s, record.Completed, nil)
	}
}
