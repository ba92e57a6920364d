package run

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A Form is all that is particular to one notation. Nothing outside a form's package asks which one a run has.
type Form interface {
	Moves
	Repairs
	Views
}

// Form returns the rules that the run follows.
func (r *Run) Form() Form { return r.form }

// Moves are the rules by which a run goes through its graph. Those that begin a step,
// Ended and Revived are not told of items, which the run itself takes through their list.
type Moves interface {
	// Kinds are the kinds of node that only this form has.
	Kinds() Kinds
	// Value gives a step's expressions the names that only this form has, or nil.
	Value(r *Run, s *Step, name string) any

	// Admit is asked whether a ready step is to begin. If not, it has dealt with the step.
	Admit(r *Run, s *Step) bool
	// PassOver ends a step whose node's condition is false.
	PassOver(r *Run, s *Step)
	// Enter is told once that a step has passed its condition, and Begin before each of its attempts.
	Enter(r *Run, s *Step)
	Begin(r *Run, s *Step)
	// Accept takes in the output of a step that is about to end in a state, and chooses its ways on.
	Accept(r *Run, s *Step, state record.State) ([]*plan.Edge, error)
	// ChildCompleted may deal with the step of a child that ended with a code, in place of completing it.
	ChildCompleted(r *Run, s *Step, code string) bool
	// Closed is told of every step that ends. Ended then lets what follows go on, unless the step was abandoned.
	Closed(r *Run, s *Step)
	Ended(r *Run, s *Step, was record.State, ways []*plan.Edge)
	// Review is told after any change in a scope that is still active.
	Review(r *Run, scope *Step)
	// Stuck says why a scope with nothing open or failed cannot complete, if it cannot.
	Stuck(r *Run, scope *Step) string

	// Catch may deal with a step that is out of attempts, which is otherwise a dead letter.
	Catch(r *Run, s *Step, f Fault) bool
	// Failed is told of a dead letter, and reports whether it has ended the run.
	Failed(r *Run, s *Step, f Fault) bool
	// Revived is told that a faulted step is open again.
	Revived(r *Run, s *Step, was record.State)
	// Auxiliary reports whether a step only serves another, so that a retry does not bring it back.
	Auxiliary(r *Run, s *Step) bool
	// Aborted is told that all the run's steps have been stopped.
	Aborted(r *Run, reason string)
	// Redo activates again some nodes that were undone, with all that follows them.
	Redo(r *Run, undone []*plan.Node)
	// Transition takes a trigger from outside.
	Transition(r *Run, trigger string, data []byte) *wire.Error
}

// Repairs are a form's part in what people do to a run.
type Repairs interface {
	// CanSkip reports whether a step of a node can be skipped where it stands.
	CanSkip(node *plan.Node, s *Step) bool
	// CanRerun reports whether a node can be activated by itself.
	CanRerun(node *plan.Node) bool
	// GoTo activates a node anew, and takes back all that followed from it.
	GoTo(r *Run, scope *Step, node *plan.Node)
	// SendOn may arrange that completing a step leads to a target. If not, Absorb and GoTo follow.
	SendOn(r *Run, s *Step, target *plan.Node) bool
	// Absorb takes a step's output into the run's variables.
	Absorb(r *Run, s *Step) error

	// Settled reports whether the run is at a point where it can be migrated.
	Settled(r *Run) bool
	// CanDrop reports whether a migration may stop a live step whose node has no counterpart.
	CanDrop(r *Run, s *Step) bool
	// CheckMapping refuses a migration that would lose some of the form's own state.
	CheckMapping(r *Run, m *Mapping) *wire.Error
	// Leave is told just before the steps get their new nodes, and Arrive just after.
	Leave(r *Run, m *Mapping)
	Arrive(r *Run, m *Mapping)
}

// Views are a form's part in what is shown of a run. They change nothing.
type Views interface {
	// Awaited lists the nodes that a pending step waits for, and reports whether it is on its way at all.
	Awaited(r *Run, node *plan.Node, s *Step) (ids []string, coming bool)
	// Describe adds to the view of a node.
	Describe(r *Run, node *plan.Node, s *Step, view *wire.Node)
	// Triggers lists those that Transition knows now.
	Triggers(r *Run) []string
}

// BaseForm gives a Form the methods that it has no use for.
type BaseForm struct{}

func (BaseForm) Kinds() Kinds                            { return nil }
func (BaseForm) Admit(*Run, *Step) bool                  { return true }
func (BaseForm) PassOver(r *Run, s *Step)                { r.End(s, record.Skipped, nil) }
func (BaseForm) Begin(*Run, *Step)                       {}
func (BaseForm) Enter(*Run, *Step)                       {}
func (BaseForm) ChildCompleted(*Run, *Step, string) bool { return false }
func (BaseForm) Closed(*Run, *Step)                      {}
func (BaseForm) Review(*Run, *Step)                      {}
func (BaseForm) Stuck(*Run, *Step) string                { return "" }
func (BaseForm) Failed(*Run, *Step, Fault) bool          { return false }
func (BaseForm) Revived(*Run, *Step, record.State)       {}
func (BaseForm) Auxiliary(*Run, *Step) bool              { return false }
func (BaseForm) Aborted(*Run, string)                    {}
func (BaseForm) Redo(*Run, []*plan.Node)                 {}

func (BaseForm) Transition(r *Run, _ string, _ []byte) *wire.Error {
	return wire.Errorf(wire.Conflict, "the flow %q is not a state machine", r.Flow)
}

func (BaseForm) CanSkip(_ *plan.Node, s *Step) bool {
	return s.State.Live() || s.State == record.Pending && s.Has(record.Item)
}

func (BaseForm) CanRerun(*plan.Node) bool                { return true }
func (BaseForm) SendOn(*Run, *Step, *plan.Node) bool     { return false }
func (BaseForm) Absorb(*Run, *Step) error                { return nil }
func (BaseForm) Settled(*Run) bool                       { return true }
func (BaseForm) CanDrop(*Run, *Step) bool                { return false }
func (BaseForm) CheckMapping(*Run, *Mapping) *wire.Error { return nil }
func (BaseForm) Arrive(*Run, *Mapping)                   {}

func (BaseForm) Awaited(*Run, *plan.Node, *Step) ([]string, bool) { return nil, false }
func (BaseForm) Describe(*Run, *plan.Node, *Step, *wire.Node)     {}
func (BaseForm) Triggers(*Run) []string                           { return nil }

// A Kind is what a node that needs no worker does. Only Perform is required.
type Kind struct {
	// Perform begins an attempt, whose step is Waiting until something ends it. An error fails it for good.
	Perform func(r *Run, s *Step) error
	// Wake is called at the time that was given to WakeAt.
	Wake func(r *Run, s *Step)
	// Explain says what a Waiting step waits for.
	Explain func(r *Run, s *Step) wire.Wait
	// CacheKey takes the place of the parameters as a cache's default key. What is not known is not cached.
	CacheKey func(r *Run, s *Step) (key string, known bool, err error)
}

// Kinds is a table of them.
type Kinds map[plan.Kind]*Kind

var unknownKind = &Kind{Perform: func(*Run, *Step) error { return errors.New("the node cannot be activated by an edge") }}

// Kind returns what a node does.
func (r *Run) Kind(node *plan.Node) *Kind {
	return cmp.Or(r.env.kinds[node.Kind], r.form.Kinds()[node.Kind], unknownKind)
}

// Because builds an answer of Explain.
func Because(reason, format string, args ...any) wire.Wait {
	return wire.Wait{Reason: reason, Message: fmt.Sprintf(format, args...)}
}
