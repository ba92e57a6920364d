// Package machine is the form in which one token rests in a state until a trigger moves it on.
package machine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// Form is the rules of a state machine.
type Form struct{ run.BaseForm }

var kinds = run.Kinds{plan.State: {Perform: rest, Explain: explain}}

func (Form) Kinds() run.Kinds { return kinds }

func movesOf(r *run.Run) moves    { return progress.Of(r.Peek(0)) }
func editMoves(r *run.Run) *moves { return progress.Edit(r.Edit(0)) }

func (Form) Value(r *run.Run, _ *run.Step, name string) any {
	known := movesOf(r)
	current := cmp.Or(known.Trying, known.Last, &move{})
	switch name {
	case "vars":
		return r.Variables()
	case "state":
		return r.State
	case "data":
		return current.data(r)
	case "transition":
		return current.shown()
	}
	return nil
}

func (Form) Enter(r *run.Run, s *run.Step) {
	switch node := r.Node(s); {
	case node.Enters != "":
		enterState(r, node.Enters)
	case isState(node) && r.State != node.ID:
		// A repair has passed over the state's on_enter.
		enterState(r, node.ID)
	}
}

// isState goes by the label, since a final state waits for nothing and is of another kind.
func isState(node *plan.Node) bool { return node.Type == "state" }

func enterState(r *run.Run, name string) {
	if r.State != "" {
		r.Announce(wire.Lifecycle{Event: "state_exited", State: r.State})
	}
	r.State = name
	r.Announce(wire.Lifecycle{Event: "state_entered", State: name})
}

func (f Form) Accept(r *run.Run, s *run.Step, _ record.State) ([]*plan.Edge, error) {
	if r.Node(s).NamesTrigger {
		if trigger, named := r.Object(s.Output)["trigger"].(string); named {
			editMoves(r).Next = trigger
		}
	}
	if !s.IsList() && !isGuard(r, s) {
		if err := f.Absorb(r, s); err != nil {
			return nil, err
		}
	}
	return r.OpenWays(s)
}

func (Form) Absorb(r *run.Run, s *run.Step) error {
	changes := r.Object(s.Output)
	if r.Node(s).NamesTrigger {
		changes = maps.Clone(changes)
		delete(changes, "trigger")
	}
	return r.SetVariables(changes)
}

func (Form) Ended(r *run.Run, s *run.Step, _ record.State, ways []*plan.Edge) {
	for _, edge := range ways {
		r.Ready(r.Upcoming(r.Edit(0), edge.To))
	}
	if isGuard(r, s) {
		guardEnded(r, s)
	}
}

func (Form) Catch(r *run.Run, s *run.Step, _ run.Fault) bool {
	if !r.ContinuesPast(s) && !isGuard(r, s) {
		return false
	}
	ways, _ := r.OpenWays(s) // only the edges out of a state have conditions
	r.End(s, record.Handled, ways)
	return true
}

func (Form) Auxiliary(r *run.Run, s *run.Step) bool { return isGuard(r, s) }

func (Form) Aborted(r *run.Run, reason string) { dropMove(r, reason) }

func (f Form) CanSkip(node *plan.Node, s *run.Step) bool {
	return node.Kind != plan.State && f.BaseForm.CanSkip(node, s)
}

func (Form) CanRerun(node *plan.Node) bool { return node.Enters != "" || isState(node) }

func (Form) GoTo(r *run.Run, root *run.Step, node *plan.Node) {
	dropMove(r, "the run was sent to "+node.ID)
	editMoves(r).Next = ""
	r.AbandonAll(root, record.Cancelled)
	r.Restart(root, node)
}

func (Form) Settled(r *run.Run) bool { return movesOf(r).Trying == nil }

func (Form) Leave(r *run.Run, m *run.Mapping) {
	if current := m.Nodes[r.Plan.Node(r.State)]; current != nil {
		r.State = current.ID
	}
}

func (Form) Triggers(r *run.Run) []string { return triggers(r) }

// triggers lists the ways out of the present state.
func triggers(r *run.Run) (names []string) {
	if node := r.Plan.Node(r.State); node != nil {
		for _, edge := range node.Out {
			if !slices.Contains(names, edge.Trigger) {
				names = append(names, edge.Trigger)
			}
		}
	}
	return names
}

func explain(r *run.Run, _ *run.Step) wire.Wait {
	names := triggers(r)
	wait := run.Because("transition", "waits for a trigger: %s", strings.Join(names, ", "))
	wait.On = names
	return wait
}
