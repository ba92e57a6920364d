package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

func (r *run) enterState(name string) {
	if r.State != "" {
		r.tell(wire.Lifecycle{Event: "state_exited", State: r.State})
	}
	r.State = name
	r.tell(wire.Lifecycle{Event: "state_entered", State: name})
}

// triggers lists the ways out of the present state.
func (r *run) triggers() (names []string) {
	if node := r.flow.Node(r.State); node != nil {
		for _, edge := range node.Out {
			if !slices.Contains(names, edge.Trigger) {
				names = append(names, edge.Trigger)
			}
		}
	}
	return names
}

// resting returns the step that waits for a trigger, or nil while the run is between states.
func (r *run) resting() *step {
	if node := r.flow.Node(r.State); node != nil {
		if s := r.shown(node); s.State == record.Waiting {
			return s
		}
	}
	return nil
}

// steer notes the trigger that the output of on_enter or on_exit names.
func (r *run) steer(s *step) {
	if trigger, ok := field(r.decoded(s.Output), "trigger").(string); ok {
		r.Body.Steer = trigger
	}
}

func (r *run) rest(s *step) {
	trigger := r.Body.Steer
	if trigger == "" {
		return
	}
	r.Body.Steer = ""
	if refused := r.move(s, &record.Move{Trigger: trigger, From: r.State}); refused != nil && refused.Code != wire.Busy {
		r.note("run.refused", r.State, refused.Message, nil)
	}
}

func (r *run) transition(entry, trigger string, data []byte) *wire.Error {
	if r.flow.Form != definitions.StateMachine {
		return wire.Errorf(wire.Conflict, "the flow %q is not a state machine", r.Flow)
	}
	if trying := r.Body.Trying; trying != nil && trying.Entry == entry && entry != "" {
		return guardRunning(trying)
	}
	s := r.resting()
	if s == nil || r.Body.Trying != nil || r.status() != wire.Running {
		refused := wire.Errorf(wire.Conflict, "the run is %s, and takes no trigger now", r.Status)
		if r.status() == wire.Running {
			refused.Message, refused.Soon = fmt.Sprintf("the run is busy in the state %q: its on_enter, on_exit or a guard has not finished", r.State), true
		}
		return refused
	}
	return r.move(s, &record.Move{Trigger: trigger, From: r.State, Data: data, Actor: r.c.actorName(), Entry: entry})
}

func guardRunning(move *record.Move) *wire.Error {
	return wire.Errorf(wire.Busy, "the guard of %q has not answered yet; the transition is made if it agrees", move.Trigger)
}

// move tries the ways out of a state, from move.Edge on. While it returns Busy, a guard is running.
func (r *run) move(s *step, move *record.Move) *wire.Error {
	r.Body.Trying = move
	for edges := r.node(s).Out; move.Edge < len(edges); move.Edge++ {
		edge := edges[move.Edge]
		if edge.Trigger != move.Trigger {
			continue
		}
		if move.To = edge.Name; edge.Guard != nil {
			r.ready(r.upcoming(r.at(0), edge.Guard))
			return guardRunning(move)
		}
		holds, err := expression.Holds(edge.When, r.scope(s))
		if holds {
			r.take(s, edge)
			return nil
		}
		move.Refused = append(move.Refused, guardSaidNo(edge, err))
	}
	r.Body.Trying = nil
	reason := "it has no such transition"
	if move.Refused != nil {
		reason = strings.Join(move.Refused, "; ")
	}
	allowed := r.triggers()
	refused := wire.Errorf(wire.Conflict, "%.220q is not allowed in the state %q: %s; its triggers are: %s", move.Trigger, r.State, reason, strings.Join(allowed, ", "))
	refused.Allowed = allowed
	return refused
}

func guardSaidNo(edge *definitions.Edge, err error) string {
	if err != nil {
		return fmt.Sprintf("the guard %s failed: %v", edge.GuardText, err)
	}
	return fmt.Sprintf("the guard %s is false", edge.GuardText)
}

func (r *run) take(s *step, edge *definitions.Edge) {
	s = r.at(s.Index)
	move := r.Body.Trying
	r.Body.Move, r.Body.Trying, move.Data = move, nil, r.keep(move.Data)
	s.Output, s.Edit().Actor = move.Data, move.Actor
	r.jot(&record.Note{Time: r.stamp(), Type: "run.transition", Node: move.From, Actor: move.Actor, Detail: move.Trigger + " to " + move.To, Data: move.Data})
	if err := r.absorb(s, r.node(s)); err != nil {
		r.fail(s, fault{message: err.Error(), permanent: true})
		return
	}
	r.end(s, record.Completed, []*definitions.Edge{edge})
}

func (r *run) isGuard(s *step) bool {
	if r.Body.Trying == nil {
		return false
	}
	return r.flow.Node(r.State).Out[r.Body.Trying.Edge].Guard == r.node(s)
}

func (r *run) guardEnded(guard *step) {
	s, move := r.resting(), r.Body.Trying
	edge := r.node(s).Out[move.Edge]
	var refused *wire.Error
	if verdict := r.decoded(guard.Output); verdict == true {
		r.take(s, edge)
	} else {
		var err error
		if guard.State == record.Handled {
			err = errors.New(guard.Rare.Error)
		} else if verdict != false {
			err = fmt.Errorf("it must return true or false, not %s", expression.Describe(verdict))
		}
		move.Refused, move.Edge = append(move.Refused, guardSaidNo(edge, err)), move.Edge+1
		if refused = r.move(s, move); refused != nil && refused.Code == wire.Busy {
			return
		}
	}
	if refused != nil {
		r.jot(&record.Note{Time: r.stamp(), Type: "run.refused", Node: move.From, Actor: move.Actor, Detail: refused.Message})
	}
	r.c.keepReceipt(move.Entry, &wire.Reply{Error: refused})
}

// dropMove ends a transition whose guard will not answer.
func (r *run) dropMove(reason string) {
	if move := r.Body.Trying; move != nil {
		r.Body.Trying = nil
		r.c.keepReceipt(move.Entry, refusal(wire.Conflict, "%q was not made: %s", move.Trigger, reason))
	}
}
