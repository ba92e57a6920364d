package dag

import (
	"fmt"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

func (Form) Value(r *run.Run, s *run.Step, name string) any {
	subject := r.Subject(s)
	loop := r.Node(subject).Loop
	if loop == nil {
		return nil
	}
	// A compensation sees the pass of the step that it undoes.
	keeper := subject
	if subject == s {
		keeper = r.PeekLatest(r.Peek(0), loop)
	} else if subject.Has(record.Item) {
		keeper = r.Peek(subject.Scope)
	}
	switch current := passes.Of(keeper); {
	case name == "pass":
		return current.Before + 1
	case name == "previous" && current.Before > 0:
		return r.Decoded(r.Peek(current.Previous).Output)
	}
	return nil
}

// Enter keeps the pass with a step whose compensation will ask for it.
func (Form) Enter(r *run.Run, s *run.Step) {
	if node := r.Node(s); node.Compensate != nil && node.Loop != nil && node.Repeat == nil {
		*passes.Edit(s) = passes.Of(r.PeekLatest(r.Peek(0), node.Loop))
	}
}

// decideRepeat flags a step that has ended a pass, if another is to follow.
func decideRepeat(r *run.Run, s *run.Step, repeat *plan.Repeat) error {
	again, err := r.Holds(repeat.While, s)
	switch {
	case err != nil:
		return fmt.Errorf("repeat: %w", err)
	case again && passes.Of(s).Before+1 >= repeat.Max:
		return fmt.Errorf("repeat: the condition still holds after %d passes, which is the max", repeat.Max)
	case again:
		s.Flags |= record.Looping
		waiting := loops.Edit(r.Edit(0))
		waiting.Steps = append(waiting.Steps, s.Index)
	}
	return nil
}

// Review begins the next pass of each repeat whose body has come to rest.
func (Form) Review(r *run.Run, root *run.Step) {
	for {
		waiting := loops.Of(root).Steps
		at := slices.IndexFunc(waiting, func(index int) bool { return atRest(r, r.Node(r.Peek(index)).Repeat.Body) })
		if at < 0 {
			return
		}
		last := r.Peek(waiting[at])
		node := r.Node(last)
		renew(r, node.Repeat.Body)
		*passes.Edit(r.Latest(root, node)) = pass{Before: passes.Of(last).Before + 1, Previous: last.Index}
		recount(r, node.Repeat.Body)
	}
}

func atRest(r *run.Run, body []*plan.Node) bool {
	return !slices.ContainsFunc(body, func(node *plan.Node) bool {
		s := r.PeekLatest(r.Peek(0), node)
		innerLoop := s.Has(record.Looping) && len(node.Repeat.Body) < len(body)
		return s.State.Live() || innerLoop
	})
}

// renew gives each of some nodes a pending step, and stops what they were doing. Recount next.
func renew(r *run.Run, nodes []*plan.Node) {
	root, renewed := r.Edit(0), plan.SetOf(nodes)
	for _, node := range nodes {
		old := r.Latest(root, node)
		r.Abandon(old, record.Cancelled)
		forgetLoops(root, func(index int) bool { return index == old.Index })
		s := r.Upcoming(root, node)
		s.Flags &^= record.Stuck
		switch {
		case node.Repeat == nil:
		case renewed.Has(node.Repeat.From):
			*passes.Edit(s) = pass{}
		default:
			*passes.Edit(s) = passes.Of(old)
		}
	}
}

func forgetLoops(root *run.Step, drop func(index int) bool) {
	if waiting := loops.Of(root).Steps; waiting != nil {
		loops.Edit(root).Steps = record.Without(waiting, drop)
	}
}
