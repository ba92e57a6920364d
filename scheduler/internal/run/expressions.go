package run

import (
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A scope is what the expressions of one step can see.
type scope struct {
	r *Run
	s *Step
}

// Scope returns what the expressions of a step can see.
func (r *Run) Scope(s *Step) expression.Scope { return scope{r, s} }

// Holds evaluates a condition for a step.
func (r *Run) Holds(condition *plan.Expr, s *Step) (bool, error) {
	if condition == nil {
		return true, nil
	}
	return expression.Holds(condition, r.Scope(s))
}

// Subject is the step whose point of view counts: a compensation sees what the undone step saw.
func (r *Run) Subject(s *Step) *Step {
	if undone := ItemOf(s).Undoes; undone != 0 {
		return r.Peek(undone)
	}
	return s
}

func (sc scope) Value(name string) any {
	r := sc.r
	switch name {
	case "input":
		r.chargeDecoding(r.Body.Input)
		if r.input == nil {
			r.input = r.Decoded(r.Body.Input)
		}
		return r.input
	case "run":
		return map[string]any{"id": r.ID, "key": r.Key, "flow": r.Flow, "version": r.Version, "initiator": r.Initiator}
	case "now":
		return r.Turn().Time()
	case "item", "index", "items":
		return sc.ofItem(name)
	}
	return r.form.Value(r, sc.s, name)
}

func (sc scope) Spend(work int) { sc.r.Turn().Spend(work) }

func (sc scope) ofItem(name string) any {
	r, s := sc.r, sc.r.Subject(sc.s)
	for s.Index != 0 && !s.Has(record.Item) {
		s = r.Peek(s.Scope)
	}
	switch {
	case s.Index == 0:
		return nil
	case name == "item":
		return r.Decoded(ItemOf(s).Element)
	case name == "index":
		return *r.ItemIndex(s)
	}
	list := r.Peek(s.Scope).Frame
	return map[string]any{"total": list.Total, "done": list.Done(), "active": list.Open}
}

func (sc scope) Member(root, id string) any {
	s := sc.stepOf(id)
	switch failed := s.State == record.Failed || s.State == record.Handled; {
	case root != "errors":
		return sc.r.Decoded(s.Output)
	case failed:
		return FailureOf(s).Error
	}
	return nil
}

// stepOf returns the activation of a node that the step sees.
func (sc scope) stepOf(id string) *Step {
	r, node := sc.r, sc.r.Plan.Node(id)
	if node == nil {
		return &Step{}
	}
	switch subject := r.Subject(sc.s); {
	case subject == sc.s:
		return r.Shown(node)
	case r.Node(subject) == node:
		return r.endedBy(subject, subject.Ended)
	default:
		return r.endedBy(r.Shown(node), subject.Ended)
	}
}

// stops has, by a node's latest step, where the last walk back from it ended.
type stops map[int]stop

type stop struct {
	step int
	time int64
}

// endedBy returns the last activation, up to a latest one, that had ended at a time; or else the first.
// Compensations go back in time, so each carries on where the one before it stopped.
func (r *Run) endedBy(latest *Step, time int64) *Step {
	s, known := latest, Scratch[stops](r)
	if last, ok := (*known)[latest.Index]; ok && time <= last.time {
		s = r.Peek(last.step)
	}
	for s.Prev != 0 && (s.Ended == 0 || s.Ended > time) {
		s = r.Peek(s.Prev)
	}
	if *known == nil {
		*known = stops{}
	}
	if s != latest {
		(*known)[latest.Index] = stop{s.Index, time}
	}
	return s
}

// passing is the scope of a task's parameters, which only the worker reads, so large values go to it undecoded.
type passing struct{ scope }

func (p passing) Stored(root, id string) *jsonvalue.Stored {
	switch {
	case root == "input":
		return p.r.stored(p.r.Body.Input)
	case root == "nodes" && id != "":
		return p.r.stored(p.stepOf(id).Output)
	}
	return nil
}

func (r *Run) scopeOfWith(s *Step, node *plan.Node) expression.Scope {
	// A cache needs equal values to be equal bytes.
	if node.Kind == plan.Task && node.Cache == nil {
		return passing{scope{r, s}}
	}
	return r.Scope(s)
}
