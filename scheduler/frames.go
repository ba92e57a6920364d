package scheduler

import (
	"net/url"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// Step 0 is the root scope. Each scope has a frame: a block with one step for each of its nodes,
// that node's home. The home is the first activation, and points to the latest.

var (
	rootNode = &definitions.Node{Kind: definitions.Scope}
	undoNode = &definitions.Node{ID: ":undo", Kind: definitions.Undo}
)

func (r *run) node(s *step) *definitions.Node {
	switch s.Node {
	case record.RootNode:
		return rootNode
	case record.UndoNode:
		return undoNode
	case record.DroppedNode:
		return &definitions.Node{ID: s.More().Name, KeyID: url.PathEscape(s.More().Name), Kind: definitions.Set}
	}
	return r.flow.Nodes[s.Node-1]
}

func (r *run) members(scope *step) []*definitions.Node {
	if scope.Index == 0 {
		return r.flow.Members
	}
	return r.node(scope).Members
}

func (r *run) openFrame(scope *step) {
	scope.Frame = &record.Frame{Base: r.allocate(len(r.members(scope)))}
}

func (r *run) home(scope *step, node *definitions.Node) *step {
	home := r.at(scope.Frame.Base + node.Place)
	home.Node, home.Scope = node.Index+1, scope.Index
	return home
}

// latest returns a node's newest activation in a scope, for changing.
func (r *run) latest(scope *step, node *definitions.Node) *step {
	home := r.home(scope, node)
	if home.Latest != 0 {
		return r.at(home.Latest)
	}
	return home
}

func (r *run) peekLatest(scope *step, node *definitions.Node) *step {
	home := r.peek(scope.Frame.Base + node.Place)
	if home.Latest != 0 {
		return r.peek(home.Latest)
	}
	return home
}

// upcoming returns a node's pending step, which is a new activation if the latest has begun.
func (r *run) upcoming(scope *step, node *definitions.Node) *step {
	latest := r.latest(scope, node)
	if latest.State == record.Pending && latest.Attempt == 0 {
		return latest
	}
	s := r.at(r.allocate(1))
	s.Node, s.Scope, s.Prev = node.Index+1, scope.Index, latest.Index
	r.home(scope, node).Latest = s.Index
	return s
}

// live returns, for reading, the open and faulted steps directly in a frame.
func (r *run) live(scope *step) []*step {
	frame := scope.Frame
	count := frame.Open + frame.Faulted
	found := make([]*step, 0, count)
	if frame.Listed {
		for index := frame.Base + frame.Next - 1; index >= frame.Base && len(found) < count; index-- {
			if s := r.peek(index); s.State.Live() {
				found = append(found, s)
			}
		}
		return found
	}
	if undo := r.Body.Undoing; scope.Index == 0 && undo != 0 && r.peek(undo).State.Live() {
		found = append(found, r.peek(undo))
	}
	members := r.members(scope)
	r.prefetchPages(frame.Base, frame.Base+len(members))
	for _, node := range members {
		s := r.peekLatest(scope, node)
		for left := r.peek(frame.Base + node.Place).Live; left > 0 && s.Index != 0; s = r.peek(s.Prev) {
			if s.State.Live() {
				found, left = append(found, s), left-1
			}
		}
	}
	return found
}

// liveWithin is live for a frame and all the frames inside it. A scope comes before its steps.
func (r *run) liveWithin(scope *step) []*step {
	found := r.live(scope)
	for i := 0; i < len(found); i++ {
		if found[i].Frame != nil {
			found = append(found, r.live(found[i])...)
		}
	}
	return found
}

// shown returns the activation that stands for a node: the latest, in the latest activation of its scope.
func (r *run) shown(node *definitions.Node) *step {
	scope := r.peek(0)
	if node.Parent != nil {
		if scope = r.shown(node.Parent); scope.Frame != nil && scope.Frame.Listed && scope.Frame.Next > 0 {
			scope = r.peek(scope.Frame.Base + scope.Frame.Next - 1)
		}
	}
	if scope.Frame == nil || scope.Frame.Listed {
		return &step{}
	}
	return r.peekLatest(scope, node)
}

// setState is the only way that a step changes state. It gives back whatever the old state held.
func (r *run) setState(s *step, next record.State) {
	was := s.State
	switch was {
	case record.Queued:
		r.leaveQueue(s)
	case record.Leased:
		s.Renewed, s.Period = 0, 0
	case record.Failed:
		if s.Has(record.Dead) {
			s.Flags &^= record.Dead
			r.c.meta.Dead--
		}
	}
	if rare := s.Rare; rare != nil {
		r.unindex(s)
		rare.Wake = 0
		if next != record.Callback {
			rare.Deadline, rare.Timeout = 0, 0
		}
		r.arm(s)
	}
	s.State = next
	if was.Open() == next.Open() && was.Live() == next.Live() {
		return
	}
	scope := r.at(s.Scope)
	scope.Frame.Open += change(was.Open(), next.Open())
	scope.Frame.Faulted += change(was.Faulted(), next.Faulted())
	if next == record.Cancelled || next == record.Handled {
		scope.Frame.Dropped++
	}
	if s.Node > 0 && !s.Has(record.Item) {
		r.home(scope, r.node(s)).Live += change(was.Live(), next.Live())
	}
}

func change(was, is bool) int {
	switch {
	case was == is:
		return 0
	case is:
		return 1
	}
	return -1
}

// index makes the step findable under a prefix for as long as it stays in its state.
func (r *run) index(s *step, prefix string) {
	key := prefix + stepName(r.id, s.Index)
	s.Edit().Keys = append(s.Rare.Keys, key)
	r.c.state.Add(key)
}

func (r *run) unindex(s *step) {
	for _, key := range s.Rare.Keys {
		r.c.state.Remove(key)
	}
	s.Rare.Keys = nil
}

// eachStep visits, for reading, the steps that index keys lead to.
func (c *Core) eachStep(keys []string, visit func(*run, *step)) {
	runs := make([]string, len(keys))
	for i, key := range keys {
		runs[i], _ = parseStepName(key)
	}
	c.state.Prefetch(runs...)
	for _, key := range keys {
		id, index := parseStepName(key)
		if r := c.run(id); r != nil {
			visit(r, r.peek(index))
		}
	}
}
