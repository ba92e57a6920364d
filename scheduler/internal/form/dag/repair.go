package dag

import (
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// Redo begins again any loop with a pass that was undone.
func (Form) Redo(r *run.Run, undone []*plan.Node) {
	wasUndone := plan.SetOf(undone)
	var again []*plan.Node
	for _, node := range r.Plan.Nodes {
		if wasUndone.Has(node) {
			again = append(again, node)
		}
		if node.Repeat != nil && slices.ContainsFunc(node.Repeat.Body, wasUndone.Has) {
			again = append(again, node.Repeat.From)
		}
	}
	following := plan.Descendants(again...)
	renew(r, following)
	recount(r, following)
}

// CanSkip allows a node whose turn is yet to come.
func (f Form) CanSkip(node *plan.Node, s *run.Step) bool {
	return f.BaseForm.CanSkip(node, s) || s.State == record.Pending && node.Undoes == nil
}

func (Form) GoTo(r *run.Run, root *run.Step, node *plan.Node) {
	following := plan.Descendants(node)
	renew(r, following)
	for _, each := range following {
		r.Latest(root, each).Flags |= record.Fresh
	}
	recount(r, following)
	r.Review(root)
}

// SendOn skips the nodes between a step and a later one.
func (Form) SendOn(r *run.Run, s *run.Step, target *plan.Node) bool {
	node := r.Node(s)
	if slices.Contains(plan.Ancestors(node), target) {
		return false
	}
	beforeTarget := plan.SetOf(plan.Ancestors(target)[1:])
	for _, later := range plan.Descendants(node)[1:] {
		if next := r.Latest(r.Edit(0), later); beforeTarget.Has(later) && next.State == record.Pending {
			next.Flags |= record.Bypass
		}
	}
	return true
}

func (Form) CanDrop(r *run.Run, s *run.Step) bool {
	return r.Node(s).Undoes == nil && (run.Unstarted(s) || s.State.Faulted())
}

// Leave has the steps that will begin again meet the new version's predecessors and conditions.
func (Form) Leave(r *run.Run, _ *run.Mapping) {
	for _, s := range r.AllLive() {
		if s.Frame == nil && (s.State == record.Ready || s.State.Faulted()) {
			r.Edit(s.Index).Flags &^= record.Begun
		}
	}
}

func (Form) Arrive(r *run.Run, _ *run.Mapping) {
	forgetLoops(r.Edit(0), func(index int) bool {
		s := r.Edit(index)
		if r.Node(s).Repeat == nil {
			s.Flags &^= record.Looping
		}
		return !s.Has(record.Looping)
	})
	recount(r, r.Plan.Nodes)
}
