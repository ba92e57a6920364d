package scheduler

import (
	"cmp"
	"iter"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

var nodeStatuses = [...]wire.Status{
	record.Pending: wire.Pending, record.Ready: wire.Pending,
	record.Queued: wire.Queued, record.Backoff: wire.Queued, record.Parked: wire.Queued,
	record.Leased: wire.Running, record.Active: wire.Running,
	record.Callback: wire.Waiting, record.Waiting: wire.Waiting,
	record.Completed: wire.Completed, record.Failed: wire.Failed, record.Handled: wire.Failed,
	record.Skipped: wire.Skipped, record.Bypassed: wire.Skipped,
	record.Cancelled: wire.Cancelled, record.Interrupted: wire.Cancelled,
}

func nodeStatus(s *step) wire.Status { return nodeStatuses[s.State] }

// summary needs only the header, which stays in the store.
func (r *run) summary() wire.Run {
	view := wire.Run{
		ID: r.id, Flow: r.Flow, Version: r.Version, Key: r.Key, Status: r.status(), State: r.State, Compensating: r.compensating(),
		Error: r.failure(), Initiator: r.Initiator, Created: asTime(r.Created), Ended: asTime(r.Ended),
	}
	if last := len(r.Ancestors) - 1; last >= 0 {
		view.Parent = r.Ancestors[last]
	}
	return view
}

func (r *run) view(brief bool) *wire.Run {
	view := r.summary()
	view.Output = r.json(r.Body.Output)
	if !r.status().Ended() {
		view.Triggers = r.triggers()
	}
	if brief {
		return &view
	}
	view.Input, view.Variables = r.json(r.Body.Input), r.variablesJSON()
	view.Nodes = make(map[string]wire.Node, len(r.flow.Nodes))
	// Past this much, outputs are left to the history, which has pages.
	room := 2 * expression.MaxAssembled
	for node, s := range r.shownSteps() {
		shown := r.nodeView(node, s)
		if room -= len(shown.Output); room < 0 {
			shown.Output = nil
		}
		view.Nodes[node.ID] = shown
	}
	return &view
}

// shownSteps pairs each node with the step that stands for it. A compensation appears once it is due.
func (r *run) shownSteps() iter.Seq2[*definitions.Node, *step] {
	return func(yield func(*definitions.Node, *step) bool) {
		root := r.peek(0).Frame
		r.prefetchPages(root.Base, root.Base+len(r.flow.Members))
		undos := map[*definitions.Node]*step{}
		if r.flow.Compensates {
			for s := range r.steps(1) {
				if known := undos[r.node(s)]; s.More().Undoes != 0 && (known == nil || !known.State.Live()) {
					undos[r.node(s)] = s
				}
			}
		}
		for _, node := range r.flow.Nodes {
			s := undos[node]
			if node.Undoes == nil {
				s = r.shown(node)
			}
			if s != nil && !yield(node, s) {
				return
			}
		}
	}
}

func (r *run) nodeView(node *definitions.Node, s *step) wire.Node {
	rare := s.More()
	view := wire.Node{
		Status: nodeStatus(s), Attempts: s.Attempt, Error: rare.Error, Child: cmp.Or(rare.Child, rare.FormerChild),
		Cached: s.Has(record.Cached), Undone: s.Has(record.Undone),
		Queued: asTime(s.Queued), Started: asTime(s.Started), Ended: asTime(s.Ended),
	}
	if s.State != record.Pending {
		view.Output = r.json(s.Output)
	}
	if last := len(rare.Past) - 1; s.Started == 0 && last >= 0 {
		view.Started = asTime(rare.Past[last].Started)
	}
	if r.flow.Form == definitions.DAG {
		view.Remaining = len(node.In) - s.Settled
		if s.State == record.Pending && r.status() == wire.Cancelled {
			view.Status = wire.Cancelled
		}
	}
	for _, tokens := range rare.Tokens {
		view.Remaining += change(false, tokens == 0)
	}
	if frame := s.Frame; frame != nil && frame.Listed {
		view.Items = &wire.Progress{Total: frame.Total, Done: frame.Next - frame.Open - frame.Faulted - frame.Dropped, Failed: frame.Faulted}
		if s.State == record.Handled {
			view.Items.Failed += frame.Dropped
		}
	}
	return view
}
