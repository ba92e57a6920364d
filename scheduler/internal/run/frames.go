package run

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// Step 0 is the root scope. Each scope has a frame: a block with one step for each of its nodes,
// that node's home. The home is the first activation, and points to the latest.

var (
	rootNode = &plan.Node{Kind: plan.Scope}
	undoNode = &plan.Node{ID: ":undo", Kind: plan.Undo}
)

// Node returns the node that a step activates.
func (r *Run) Node(s *Step) *plan.Node {
	switch s.Node {
	case record.RootNode:
		return rootNode
	case record.UndoNode:
		return undoNode
	case record.DroppedNode:
		id := origins.Of(s).Dropped
		return &plan.Node{ID: id, KeyID: url.PathEscape(id), Kind: plan.Set}
	}
	return r.Plan.Nodes[s.Node-1]
}

// Named returns the node that a request names, or a refusal with a suggestion.
func (r *Run) Named(id string) (*plan.Node, *wire.Error) {
	if node := r.Plan.Node(id); node != nil {
		return node, nil
	}
	ids := make([]string, len(r.Plan.Nodes))
	for i, node := range r.Plan.Nodes {
		ids[i] = node.ID
	}
	return nil, wire.Errorf(wire.NotFound, "version %d of %q has no node %.220q%s", r.Version, r.Flow, id, names.Suggest(id, ids))
}

// Members returns the nodes of a scope.
func (r *Run) Members(scope *Step) []*plan.Node {
	if scope.Index == 0 {
		return r.Plan.Members
	}
	return r.Node(scope).Members
}

// OpenScope makes a step the scope of its node's members, with its parameters as their variables, and activates some.
func (r *Run) OpenScope(s *Step, first []*plan.Node) {
	r.SetState(s, record.Active)
	if s.With != nil {
		locals.Edit(s).Values = s.With
	}
	r.openFrame(s, first)
	r.Review(s)
}

func (r *Run) openFrame(scope *Step, first []*plan.Node) {
	scope.Frame = &record.Frame{Base: r.allocate(len(r.Members(scope)))}
	for _, node := range first {
		r.Ready(r.Upcoming(scope, node))
	}
}

func (r *Run) home(scope *Step, node *plan.Node) *Step {
	home := r.Edit(scope.Frame.Base + node.Place)
	home.Node = node.Number + 1
	home.Scope = scope.Index
	return home
}

// Latest returns a node's newest activation in a scope, for changing.
func (r *Run) Latest(scope *Step, node *plan.Node) *Step {
	home := r.home(scope, node)
	if home.Latest != 0 {
		return r.Edit(home.Latest)
	}
	return home
}

// PeekLatest is Latest, for reading.
func (r *Run) PeekLatest(scope *Step, node *plan.Node) *Step {
	home := r.Peek(scope.Frame.Base + node.Place)
	if home.Latest != 0 {
		return r.Peek(home.Latest)
	}
	return home
}

// Upcoming returns a node's pending step, which is a new activation if the latest has begun.
func (r *Run) Upcoming(scope *Step, node *plan.Node) *Step {
	latest := r.Latest(scope, node)
	if latest.State == record.Pending && latest.Attempt == 0 {
		return latest
	}
	s := r.Edit(r.allocate(1))
	s.Node = node.Number + 1
	s.Scope = scope.Index
	s.Prev = latest.Index
	r.home(scope, node).Latest = s.Index
	return s
}

// Restart activates a node so that it does its work again, whatever its cache holds.
func (r *Run) Restart(scope *Step, node *plan.Node) {
	s := r.Upcoming(scope, node)
	s.Flags |= record.Fresh
	r.Ready(s)
}

// LiveCount counts a node's open and faulted activations in a scope.
func (r *Run) LiveCount(scope *Step, node *plan.Node) int {
	return r.Peek(scope.Frame.Base + node.Place).Live
}

// Live returns, for reading, the open and faulted steps directly in a frame.
func (r *Run) Live(scope *Step) []*Step {
	frame := scope.Frame
	count := frame.Open + frame.Faulted
	found := make([]*Step, 0, count)
	if frame.Listed {
		for index := frame.Base + frame.Next - 1; index >= frame.Base && len(found) < count; index-- {
			if s := r.Peek(index); s.State.Live() {
				found = append(found, s)
			}
		}
		return found
	}
	if undo := r.Body.Undoing; scope.Index == 0 && undo != 0 && r.Peek(undo).State.Live() {
		found = append(found, r.Peek(undo))
	}
	members := r.Members(scope)
	r.Prefetch(frame.Base, frame.Base+len(members))
	for _, node := range members {
		left := r.LiveCount(scope, node)
		for s := r.PeekLatest(scope, node); left > 0 && s.Index != 0; s = r.Peek(s.Prev) {
			if s.State.Live() {
				found = append(found, s)
				left--
			}
		}
	}
	return found
}

// LiveWithin is Live for a frame and all the frames inside it. A scope comes before its steps.
func (r *Run) LiveWithin(scope *Step) []*Step {
	found := r.Live(scope)
	for i := 0; i < len(found); i++ {
		if found[i].Frame != nil {
			found = append(found, r.Live(found[i])...)
		}
	}
	return found
}

// AllLive is LiveWithin for the whole run.
func (r *Run) AllLive() []*Step { return r.LiveWithin(r.Peek(0)) }

// Shown returns the activation that stands for a node: the latest, in the latest activation of its scope.
func (r *Run) Shown(node *plan.Node) *Step {
	scope := r.Peek(0)
	if node.Parent != nil {
		scope = r.Shown(node.Parent)
	}
	if scope.IsList() && scope.Frame.Next > 0 {
		scope = r.Peek(scope.Frame.Base + scope.Frame.Next - 1)
	}
	if scope.Frame == nil || scope.IsList() {
		return &Step{}
	}
	return r.PeekLatest(scope, node)
}

// Review does what follows from a change in a frame, and ends its step if nothing in it is open.
// The root is left to Advance.
func (r *Run) Review(scope *Step) {
	frame := scope.Frame
	switch {
	case scope.State != record.Active:
		return
	case frame.Listed:
		r.feed(scope)
	default:
		r.form.Review(r, scope)
	}
	if frame.Open > 0 || scope.Index == 0 {
		return
	}
	switch failure := r.frameFailure(scope); {
	case failure == "" && frame.Listed:
		r.collect(scope)
	case failure == "":
		r.Complete(scope, nil)
	case frame.Faulted == 0:
		r.Fail(scope, Fault{Message: failure, Permanent: true})
	case r.Node(scope).ContinueOnError:
		r.SetError(scope, failure)
		r.collectDespiteFailures(scope)
	default:
		r.SetError(scope, failure)
		r.End(scope, record.Failed, nil)
	}
}

// frameFailure says why a frame with no open step cannot complete, if it cannot.
func (r *Run) frameFailure(scope *Step) string {
	if scope.Frame.Faulted == 0 {
		if scope.IsList() {
			return ""
		}
		return r.form.Stuck(r, scope)
	}
	first := slices.MinFunc(r.Live(scope), func(a, b *Step) int { return cmp.Compare(a.Ended, b.Ended) })
	what := fmt.Sprintf("node %q", r.Node(first).ID)
	if index := r.ItemIndex(first); index != nil {
		what = fmt.Sprintf("item %d", *index)
	}
	if others := scope.Frame.Faulted - 1; others > 0 {
		what += fmt.Sprintf(" (and %d more)", others)
	}
	return r.shorten(what + " failed: " + FailureOf(first).Error)
}
