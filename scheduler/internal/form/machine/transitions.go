package machine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

func (m *move) data(r *run.Run) any {
	if m.Data == nil {
		return map[string]any{}
	}
	return r.Decoded(m.Data)
}

func (m *move) shown() map[string]any {
	return map[string]any{"trigger": m.Trigger, "from": m.From, "to": m.To, "actor": m.Actor}
}

// answer gives the verdict to the repeat of the entry that asked for the move.
func (m *move) answer(r *run.Run, refused *wire.Error) {
	r.Ask(intent.Answer{Entry: m.Entry, Request: m.Request, Refusal: refused})
}

// resting returns the step that waits for a trigger, or nil while the run is between states.
func resting(r *run.Run) *run.Step {
	if node := r.Plan.Node(r.State); node != nil {
		if s := r.Shown(node); s.State == record.Waiting {
			return s
		}
	}
	return nil
}

// rest waits for a trigger, unless the node before has named one.
func rest(r *run.Run, s *run.Step) error {
	if id := r.Node(s).ID; r.State != id {
		// A migration has made a state of a step that had already been entered.
		enterState(r, id)
	}
	trigger := movesOf(r).Next
	if trigger == "" {
		return nil
	}
	editMoves(r).Next = ""
	if refused := try(r, s, &move{Trigger: trigger, From: r.State}); refused != nil && refused.Code != wire.Busy {
		r.Note("run.refused", r.State, refused.Message)
	}
	return nil
}

func (Form) Transition(r *run.Run, trigger string, data []byte) *wire.Error {
	entry, trying, s := r.Turn(), movesOf(r).Trying, resting(r)
	switch {
	case trying != nil && trying.Entry == entry.ID && entry.ID != "":
		return guardRunning(trying)
	case r.Status != wire.Running:
		return wire.Errorf(wire.Conflict, "the run is %s, and takes no trigger now", r.Status)
	case s == nil || trying != nil:
		const format = "the run is busy in the state %q: its on_enter, on_exit or a guard has not finished"
		busy := wire.Errorf(wire.Conflict, format, r.State)
		busy.Soon = true
		return busy
	}
	return try(r, s, &move{
		Trigger: trigger, From: r.State, Data: data, Actor: entry.ActorName(), Entry: entry.ID, Request: entry.Request,
	})
}

func guardRunning(m *move) *wire.Error {
	return wire.Errorf(wire.Busy, "the guard of %q has not answered yet; the transition is made if it agrees", m.Trigger)
}

// try goes through the ways out of a state, from m.Edge on. While it returns Busy, a guard is running.
func try(r *run.Run, s *run.Step, m *move) *wire.Error {
	for edges := r.Node(s).Out; m.Edge < len(edges); m.Edge++ {
		edge := edges[m.Edge]
		if edge.Trigger != m.Trigger {
			continue
		}
		m.To = edge.Name
		if edge.Guard != nil {
			editMoves(r).Trying = m
			r.Ready(r.Upcoming(r.Edit(0), edge.Guard))
			return guardRunning(m)
		}
		scope := language.With(language.With(r.Scope(s), "data", m.data(r)), "transition", m.shown())
		holds, err := expression.Holds(edge.When, scope)
		if holds {
			take(r, r.Edit(s.Index), m, edge)
			return nil
		}
		m.Refused = append(m.Refused, guardSaidNo(edge, err))
	}
	return notAllowed(r, m)
}

func notAllowed(r *run.Run, m *move) *wire.Error {
	const format = "%.220q is not allowed in the state %q: %s; its triggers are: %s"
	reason, allowed := cmp.Or(strings.Join(m.Refused, "; "), "it has no such transition"), triggers(r)
	refused := wire.Errorf(wire.Conflict, format, m.Trigger, r.State, reason, strings.Join(allowed, ", "))
	refused.Allowed = allowed
	return refused
}

func guardSaidNo(edge *plan.Edge, err error) string {
	if err != nil {
		return fmt.Sprintf("the guard %s failed: %v", edge.GuardText, err)
	}
	return fmt.Sprintf("the guard %s is false", edge.GuardText)
}

func take(r *run.Run, s *run.Step, m *move, edge *plan.Edge) {
	editMoves(r).Last = m
	m.Data = r.Keep(m.Data)
	s.Output = m.Data
	run.SetActor(s, m.Actor)
	r.AddNote(&record.Note{
		Time: r.Stamp(), Type: "run.transition", Node: m.From, Actor: m.Actor, Detail: m.Trigger + " to " + m.To, Data: m.Data,
	})
	if err := r.SetVariables(r.Object(s.Output)); err != nil {
		r.FailOn(s, err)
		return
	}
	r.End(s, record.Completed, []*plan.Edge{edge})
}

func isGuard(r *run.Run, s *run.Step) bool {
	trying := movesOf(r).Trying
	return trying != nil && r.Plan.Node(r.State).Out[trying.Edge].Guard == r.Node(s)
}

func guardEnded(r *run.Run, guard *run.Step) {
	s, m := resting(r), movesOf(r).Trying
	editMoves(r).Trying = nil
	edge := r.Node(s).Out[m.Edge]
	agrees, err := verdictOf(r, guard)
	if agrees {
		take(r, r.Edit(s.Index), m, edge)
		m.answer(r, nil)
		return
	}
	m.Refused = append(m.Refused, guardSaidNo(edge, err))
	m.Edge++
	refused := try(r, s, m)
	if refused != nil && refused.Code == wire.Busy {
		return
	}
	if refused != nil {
		r.AddNote(&record.Note{Time: r.Stamp(), Type: "run.refused", Node: m.From, Actor: m.Actor, Detail: refused.Message})
	}
	m.answer(r, refused)
}

func verdictOf(r *run.Run, guard *run.Step) (bool, error) {
	if guard.State == record.Handled {
		return false, errors.New(run.FailureOf(guard).Error)
	}
	output := r.Decoded(guard.Output)
	agrees, ok := output.(bool)
	if !ok {
		return false, fmt.Errorf("it must return true or false, not %s", jsonvalue.Describe(output))
	}
	return agrees, nil
}

// dropMove ends a transition whose guard will not answer.
func dropMove(r *run.Run, reason string) {
	if m := movesOf(r).Trying; m != nil {
		editMoves(r).Trying = nil
		m.answer(r, wire.Errorf(wire.Conflict, "%q was not made: %s", m.Trigger, reason))
	}
}
