package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// MaxDepth limits child flows within child flows.
const MaxDepth = 32

// ChildOf returns the run that a step has started.
func ChildOf(s *Step) Child { return children.Of(s) }

// Latest is the child to link to, whether or not it will be resumed.
func (c Child) Latest() string { return cmp.Or(c.ID, c.Former) }

// CallChild starts the flow that a step's ref names, or resumes the child that failed its last attempt.
func (r *Run) CallChild(s *Step) error {
	if ChildOf(s).ID != "" {
		r.tellChild(s, &protocol.Message{Kind: protocol.ResumeChild})
		return nil
	}
	if err := names.CheckID(s.Ref); err != nil {
		return err
	}
	if len(r.Ancestors) >= MaxDepth {
		r.Ask(intent.TooDeep{})
		return fmt.Errorf("child flows are nested more than %d deep", MaxDepth)
	}
	r.Ask(intent.StartChild{Step: s.Index})
	return nil
}

// StartChild gives a step's child its id.
func (r *Run) StartChild(s *Step, id string) {
	children.Edit(s).ID = id
	r.tellChild(s, &protocol.Message{
		Kind: protocol.StartChild, Flow: s.Ref, Data: r.JSON(s.With), Initiator: r.Initiator, Trace: r.Body.Trace,
		Chain: r.Body.Chain,
	})
}

func (r *Run) tellChild(s *Step, message *protocol.Message) {
	// Ancestors would be most of what the cancel of a large tree writes.
	if message.Kind != protocol.CancelChild || !r.limitsTrees() {
		message.Ancestors = append(slices.Clone(r.Ancestors), r.ID)
	}
	message.Step = s.Index
	message.Child = ChildOf(s).ID
	if r.limitsTrees() {
		message.Branch = r.Branch()
	}
	r.Ask(intent.Send{To: message.Child, Message: message})
}

func (r *Run) cancelChild(s *Step) {
	if ChildOf(s).ID != "" {
		r.tellChild(s, &protocol.Message{Kind: protocol.CancelChild})
		forgetChild(s)
	}
}

// forgetChild makes the step's next attempt start a new child. The history keeps the link.
func forgetChild(s *Step) { *children.Edit(s) = Child{Former: ChildOf(s).ID} }

// Parent is the id of the run that started this one, if one did.
func (r *Run) Parent() string {
	if r.Ancestors == nil {
		return ""
	}
	return r.Ancestors[len(r.Ancestors)-1]
}

// ResumeForParent retries a child that has failed. One that has ended otherwise says so again.
func (r *Run) ResumeForParent() {
	switch {
	case r.Status == wire.Failed:
		r.Note("run.retry", "", "by its parent")
		r.Retry()
	case r.Status.Ended():
		r.tellParent()
	}
}

// tellParent says how the run has ended.
func (r *Run) tellParent() {
	if r.Ancestors == nil {
		return
	}
	r.Ask(intent.Send{To: r.Parent(), Message: &protocol.Message{
		Kind: protocol.ChildEnded, Ancestors: []string{r.Parent()}, Step: r.Body.ParentStep, Child: r.ID,
		Status: r.Status, Data: r.JSON(r.Body.Output), Error: r.Failure(), Code: r.Body.Code,
	}})
}

// ChildEnded takes what tellParent said.
func (r *Run) ChildEnded(message *protocol.Message) {
	if ChildOf(r.Peek(message.Step)).ID != message.Child {
		return
	}
	s, completed := r.Edit(message.Step), message.Status == wire.Completed
	canGoOn := r.Body.Undoing == 0 && r.Body.Closing != wire.Cancelled
	switch {
	case s.State == record.Failed && completed && canGoOn:
		// A child that someone repaired lets its parent go on too.
		r.Note("node.retry", r.Node(s).ID, "its child was repaired")
		r.Forward()
		r.RetryStep(s)
	case s.State != record.Waiting:
	case !completed:
		r.childFailed(s, message)
	case !r.form.ChildCompleted(r, s, message.Code):
		r.Complete(s, message.Data)
	}
}

func (r *Run) childFailed(s *Step, message *protocol.Message) {
	reason := message.Error
	switch message.Status {
	case "":
		// The child could not start, or is no longer kept, so there is nothing to link to.
		children.Edit(s).ID = ""
	case wire.Cancelled:
		forgetChild(s)
		reason = fmt.Sprintf("the child run %s was cancelled", message.Child)
	case wire.Failed:
		reason = fmt.Sprintf("the child run %s failed: %s", message.Child, message.Error)
	}
	r.Fail(s, Fault{Message: reason, Code: message.Code})
}
