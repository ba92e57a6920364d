// Package dag is the form in which each node counts its predecessors, and skips travel down the edges.
// A DAG has one scope, the root.
package dag

import (
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// Form is the rules of a DAG.
type Form struct{ run.BaseForm }

func (Form) Admit(r *run.Run, s *run.Step) bool {
	if s.Has(record.Begun) {
		return true
	}
	switch verdict(r.Node(s), s) {
	case taken:
		return true
	case skipped:
		if s.Has(record.Bypass) {
			return true
		}
		r.End(s, record.Skipped, nil)
	default:
		// A repair took a predecessor's outcome back while the step was on the agenda.
		r.SetState(s, record.Pending)
		consider(r, s)
	}
	return false
}

func (Form) Accept(r *run.Run, s *run.Step, state record.State) ([]*plan.Edge, error) {
	if repeat := r.Node(s).Repeat; repeat != nil && state == record.Completed && !s.Has(record.Item) {
		return nil, decideRepeat(r, s, repeat)
	}
	return nil, nil
}

func (Form) Ended(r *run.Run, s *run.Step, was record.State, _ []*plan.Edge) {
	tell(r, s, outcomeIn(was, s))
}

func (Form) Revived(r *run.Run, s *run.Step, was record.State) { tell(r, s, outcomeIn(was, s)) }

func (Form) Catch(r *run.Run, s *run.Step, _ run.Fault) bool {
	if !r.ContinuesPast(s) {
		return false
	}
	r.End(s, record.Handled, nil)
	return true
}

func (Form) Failed(r *run.Run, s *run.Step, _ run.Fault) bool {
	if !s.Has(record.Item) {
		tell(r, s, undecided)
	}
	return false
}

func (Form) Awaited(r *run.Run, node *plan.Node, _ *run.Step) (ids []string, coming bool) {
	for _, edge := range node.In {
		if told := outcomeOf(r.Shown(edge.From)); !told.settled() {
			ids = append(ids, edge.From.ID)
		}
	}
	return ids, true
}

func (Form) Describe(r *run.Run, node *plan.Node, s *run.Step, view *wire.Node) {
	view.Remaining = len(node.In) - s.Settled
	if s.State == record.Pending && r.Status == wire.Cancelled {
		view.Status = wire.Cancelled
	}
}
