package run

import (
	"errors"
	"fmt"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// DeadPrefix lists the dead letters.
const DeadPrefix = "d/"

// SetState is the only way that a step changes state. It gives back whatever the old state held.
func (r *Run) SetState(s *Step, next record.State) {
	was := s.State
	switch {
	case was == record.Queued:
		r.Ask(r.env.dequeues.hold(intent.Dequeue{Queue: r.queue(s)}))
		s.Queue = ""
	case was == record.Leased:
		s.Renewed, s.Period = 0, 0
	case s.Has(record.Dead):
		s.Flags &^= record.Dead
		r.Ask(intent.CountDead{By: -1})
	}
	r.Unindex(s)
	r.stopTimer(s, next)
	s.State = next
	if was.Open() != next.Open() || was.Live() != next.Live() {
		r.recount(s, was)
	}
}

// recount keeps the counts of a step's frame and home true.
func (r *Run) recount(s *Step, was record.State) {
	scope, is := r.Edit(s.Scope), s.State
	scope.Frame.Open += record.Change(was.Open(), is.Open())
	r.countCall(s)
	scope.Frame.Faulted += record.Change(was.Faulted(), is.Faulted())
	if is == record.Cancelled || is == record.Handled {
		scope.Frame.Dropped++
	}
	if s.Node > 0 && !s.Has(record.Item) {
		r.home(scope, r.Node(s)).Live += record.Change(was.Live(), is.Live())
	}
}

// Index makes a step findable under a prefix for as long as it stays in its state.
func (r *Run) Index(s *Step, prefix string) {
	listed, added := listings.Edit(s), prefix+key.Step(r.ID, s.Index)
	listed.Keys = append(listed.Keys, added)
	r.env.state.Add(added)
}

// IsIndexed reports whether a step is findable under a prefix.
func (r *Run) IsIndexed(s *Step, prefix string) bool {
	return slices.Contains(listings.Of(s).Keys, prefix+key.Step(r.ID, s.Index))
}

// Indexed returns, for reading, the first of this run's steps under a prefix.
func (r *Run) Indexed(prefix string, limit int) (steps []*Step) {
	for _, found := range r.env.state.Scan(state.Prefix(prefix+r.ID, limit)) {
		_, index := key.ParseStep(found)
		steps = append(steps, r.Peek(index))
	}
	return steps
}

// Unindex undoes every Index of a step.
func (r *Run) Unindex(s *Step) {
	keys := listings.Of(s).Keys
	if keys == nil {
		return
	}
	for _, listed := range keys {
		r.env.state.Remove(listed)
	}
	listings.Edit(s).Keys = nil
}

// Ready puts a step on the agenda.
func (r *Run) Ready(s *Step) {
	r.SetState(s, record.Ready)
	if s.Queued == 0 {
		s.Queued = r.Stamp()
	}
	r.Body.Agenda = append(r.Body.Agenda, s.Index)
}

// Complete ends a step with an output.
func (r *Run) Complete(s *Step, output []byte) { r.succeed(s, record.Completed, output) }

// Bypass is Complete for a step whose work was not done.
func (r *Run) Bypass(s *Step, output []byte) { r.succeed(s, record.Bypassed, output) }

func (r *Run) succeed(s *Step, state record.State, output []byte) {
	ways, err := r.Accept(s, state, output)
	if err != nil {
		code, _ := errors.AsType[Thrown](err)
		r.Fail(s, Fault{Message: err.Error(), Code: string(code), Permanent: true})
		return
	}
	if state == record.Completed {
		r.fillCache(s, output)
	}
	r.End(s, state, ways)
}

// Accept gives a step its output, unless the form refuses it, and returns the step's ways on.
func (r *Run) Accept(s *Step, state record.State, output []byte) ([]*plan.Edge, error) {
	s.Output = r.keepAgain(s.Output, output)
	ways, err := r.form.Accept(r, s, state)
	if err != nil {
		s.Output = nil
	}
	return ways, err
}

// OpenWays chooses the edges out of a step by their conditions, for a form in which only those get a token.
func (r *Run) OpenWays(s *Step) ([]*plan.Edge, error) {
	node := r.Node(s)
	if s.Has(record.Item) || len(node.Out) == 0 {
		return nil, nil
	}
	var chosen, defaults []*plan.Edge
	for _, edge := range node.Out {
		if edge.Default {
			defaults = append(defaults, edge)
			continue
		}
		holds, err := r.Holds(edge.When, s)
		if err != nil {
			return nil, fmt.Errorf("the condition on the way to %q: %w", edge.To.ID, err)
		}
		if holds {
			chosen = append(chosen, edge)
		}
		if holds && node.Exclusive {
			break
		}
	}
	switch {
	case chosen != nil:
		return chosen, nil
	case defaults != nil:
		return defaults, nil
	}
	return nil, errors.New("no outgoing condition holds, and there is no default")
}

// Close ends a step and tells no other.
func (r *Run) Close(s *Step, state record.State) {
	r.SetState(s, state)
	s.Ended = r.Stamp()
	r.form.Closed(r, s)
	if state == record.Completed && FailureOf(s).Error != "" {
		r.SetError(s, "")
	}
}

// End ends a step and lets what depends on it go on.
func (r *Run) End(s *Step, state record.State, ways []*plan.Edge) {
	was := s.State
	r.Close(s, state)
	if s.Has(record.Item) {
		r.itemEnded(s)
	} else {
		r.form.Ended(r, s, was, ways)
	}
	r.Review(r.Edit(s.Scope))
}

// Abandon ends a live step, and all inside it, as Cancelled or Interrupted. It tells no other step.
func (r *Run) Abandon(s *Step, state record.State) {
	if !s.State.Live() {
		return
	}
	if s.Frame != nil {
		r.AbandonAll(s, state)
	}
	switch {
	case s.State.Open():
		r.Stop(s)
		if r.form.Auxiliary(r, s) {
			state = record.Cancelled
		}
		r.Close(s, state)
	case state == record.Interrupted:
	case s.State == record.Failed:
		r.Stop(s)
		r.SetState(s, record.Handled)
	default:
		r.SetState(s, record.Cancelled)
	}
}

// AbandonAll abandons the steps in a frame.
func (r *Run) AbandonAll(scope *Step, state record.State) {
	for _, s := range r.Live(scope) {
		r.Abandon(r.Edit(s.Index), state)
	}
}

// Stop takes a step's work away from whoever has it.
func (r *Run) Stop(s *Step) {
	if s.State == record.Leased {
		r.Ask(intent.Revoke{Step: s.Index, Attempt: s.Attempt, Worker: s.Worker})
	}
	r.cancelChild(s)
}

// ActorOf returns who ended a step, if a person did.
func ActorOf(s *Step) string { return actors.Of(s).Name }

// SetActor changes what ActorOf returns.
func SetActor(s *Step, name string) { actors.Edit(s).Name = name }
