// Package view describes runs: where they stand, how they got there, and what they wait for. It changes nothing.
package view

import (
	"iter"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// Summary needs only a run's header, which stays in the store.
func Summary(r *run.Run) wire.Run {
	return wire.Run{
		ID: r.ID, Flow: r.Flow, Version: r.Version, Key: r.Key, Parent: r.Parent(), Initiator: r.Initiator,
		Status: r.Status, State: r.State, Compensating: r.Compensating(), Error: r.Failure(),
		Created: record.Time(r.Created), Ended: record.Time(r.Ended),
	}
}

// Run describes a run. A brief view leaves out the input and the nodes.
func Run(r *run.Run, brief bool) *wire.Run {
	view := Summary(r)
	view.Output = r.JSON(r.Body.Output)
	if !r.Status.Ended() {
		view.Triggers = r.Form().Triggers(r)
	}
	if brief {
		return &view
	}
	view.Input = r.JSON(r.Body.Input)
	view.Variables = r.VariablesJSON()
	view.Nodes = make(map[string]wire.Node, len(r.Plan.Nodes))
	// Past this much, outputs are left to the history, which has pages.
	room := 2 * jsonvalue.MaxAssembled
	for node, s := range shownSteps(r) {
		shown := nodeView(r, node, s)
		if s.State != record.Pending && room > 0 {
			shown.Output = r.JSON(s.Output)
			room -= len(shown.Output)
		}
		if room < 0 {
			shown.Output = nil
		}
		view.Nodes[node.ID] = shown
	}
	return &view
}

// shownSteps pairs each node with the step that stands for it. A compensation appears once it is due.
func shownSteps(r *run.Run) iter.Seq2[*plan.Node, *run.Step] {
	return func(yield func(*plan.Node, *run.Step) bool) {
		root := r.Peek(0).Frame
		r.Prefetch(root.Base, root.Base+len(r.Plan.Members))
		undos := compensations(r)
		for _, node := range r.Plan.Nodes {
			s := undos[node]
			if node.Undoes == nil {
				s = r.Shown(node)
			}
			if s != nil && !yield(node, s) {
				return
			}
		}
	}
}

// compensations has, for each node that undoes another, its first live step, or else its last.
func compensations(r *run.Run) map[*plan.Node]*run.Step {
	if !r.Plan.Compensates {
		return nil
	}
	found := map[*plan.Node]*run.Step{}
	for s := range r.Steps(1) {
		if known := found[r.Node(s)]; run.ItemOf(s).Undoes != 0 && (known == nil || !known.State.Live()) {
			found[r.Node(s)] = s
		}
	}
	return found
}

func nodeView(r *run.Run, node *plan.Node, s *run.Step) wire.Node {
	failure := run.FailureOf(s)
	view := wire.Node{
		Status: s.State.Status(), Attempts: s.Attempt, Error: failure.Error, Child: run.ChildOf(s).Latest(),
		Cached: s.Has(record.Cached), Undone: s.Has(record.Undone),
		Queued: record.Time(s.Queued), Started: record.Time(s.Started), Ended: record.Time(s.Ended),
	}
	if last := len(failure.Past) - 1; s.Started == 0 && last >= 0 {
		view.Started = record.Time(failure.Past[last].Started)
	}
	if frame := s.Frame; s.IsList() {
		view.Items = &wire.Progress{Total: frame.Total, Done: frame.Done() - frame.Dropped, Failed: frame.Faulted}
		if s.State == record.Handled {
			view.Items.Failed += frame.Dropped
		}
	}
	r.Form().Describe(r, node, s, &view)
	return view
}

// DeadLetter describes a step that is out of attempts.
func DeadLetter(r *run.Run, s *run.Step) wire.DeadLetter {
	return wire.DeadLetter{
		ID: key.Step(r.ID, s.Index), Run: r.ID, Flow: r.Flow, Key: r.Key, Node: r.Node(s).ID, Item: r.ItemIndex(s),
		Attempts: s.Attempt, Error: run.FailureOf(s).Error, Failed: record.Time(s.Ended),
	}
}
