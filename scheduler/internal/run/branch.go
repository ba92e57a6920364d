package run

import (
	"cmp"
	"strconv"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A branch is the runs that stop together: a top, and what it calls, directly or not. A root is the top of one.
// A run that is aborted, compensates or is reopened becomes the top of a new one, since that work must go on
// when the old branch stops. A branch's name begins with the id of its top, and is never used again.

// Root is the id of the run at the top of this one's tree.
func (r *Run) Root() string {
	if r.Ancestors == nil {
		return r.ID
	}
	return r.Ancestors[0]
}

// Branch names the one that the run's children are on.
func (r *Run) Branch() string {
	if r.Body.Branches > 0 {
		return r.ID + "/" + strconv.Itoa(r.Body.Branches)
	}
	return cmp.Or(r.Body.Branch, r.Root())
}

// TopOf returns the id of a branch's top.
func TopOf(branch string) string { return branch[:protocol.RunIDLength] }

// HasLeft reports whether the run was the top of a branch, and has given it up.
func (r *Run) HasLeft(branch string) bool { return TopOf(branch) == r.ID && branch != r.Branch() }

func (r *Run) limitsTrees() bool { return r.Turn().MaxDescendants > 0 }

func (r *Run) newBranch() {
	if r.limitsTrees() {
		r.Body.Branches++
	}
}

// countCall counts a step that calls a child for as long as it is open, so a wide foreach counts before
// its children start. A root's own calls are bounded by its steps.
func (r *Run) countCall(s *Step) {
	if r.Ancestors == nil || !r.limitsTrees() {
		return
	}
	node := r.Node(s)
	was := calls.Of(s)
	is := s.State.Open() && node.Kind == plan.Child && (node.Foreach == nil || s.Has(record.Item))
	if is != was.Counted {
		*calls.Edit(s) = call{Counted: is}
		r.Ask(intent.CountCall{By: record.Change(was.Counted, is), Level: was.Level})
	}
}

// NeedsPlace reports whether a step may be held back before it starts a child.
func NeedsPlace(s *Step) bool { return calls.Of(s) == call{Counted: true} }

// GivePlace lets a step start children for as long as it is open.
func GivePlace(s *Step, level string) { calls.Edit(s).Level = level }

// StartHeld gives a place to a step that was held back.
func (r *Run) StartHeld(s *Step, level string) {
	r.Unindex(s)
	GivePlace(s, level)
	r.Ask(intent.StartChild{Step: s.Index})
}

// Overgrown fails the top of a branch that has passed a limit, which cancels the rest.
func (r *Run) Overgrown(message *protocol.Message) {
	if r.Status.Ended() || r.Branch() != message.Branch {
		return
	}
	if !r.Compensating() {
		r.Abort(wire.Failed, message.Error)
		return
	}
	// An abort would begin the same compensation again.
	for _, s := range r.AllLive() {
		if s.State == record.Waiting && r.Node(s).Kind == plan.Child {
			call := r.Edit(s.Index)
			r.Stop(call)
			r.Fail(call, Fault{Message: message.Error, Permanent: true})
		}
	}
	r.newBranch()
}
