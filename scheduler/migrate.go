package scheduler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A migration moves a run to another version of its flow.
type migration struct {
	r       *run
	to      *definitions.Flow
	version int
	// nodes maps each old node that has a counterpart.
	nodes map[*definitions.Node]*definitions.Node
}

func (r *run) prepareMigration(command *wire.Command) (*migration, *wire.Error) {
	if r.isOver() || r.compensating() || r.Body.Trying != nil {
		return nil, r.forbids("be migrated now")
	}
	to, version, refused := r.c.resolve(r.Flow, command.Version)
	if refused != nil {
		return nil, refused
	}
	if to.Form != r.flow.Form {
		return nil, wire.Errorf(wire.Conflict, "version %d is a %s, and the run's is a %s", version, to.Form, r.flow.Form)
	}
	m := &migration{r: r, to: to, version: version, nodes: map[*definitions.Node]*definitions.Node{}}
	if version == r.Version {
		command = &wire.Command{}
	}
	if refused := m.pair(command.Mapping); refused != nil {
		return nil, refused
	}
	for _, s := range r.liveWithin(r.peek(0)) {
		if reason := m.obstacle(s); reason != "" {
			return nil, wire.Errorf(wire.Conflict, "the node %q is %s, and in version %d %s", r.node(s).ID, nodeStatus(s), version, reason)
		}
	}
	for s := range r.steps(1) {
		if _, ok := m.tokens(s); !ok {
			return nil, wire.Errorf(wire.Conflict, "a token waits at %q, on an edge that version %d does not have", r.node(s).ID, version)
		}
	}
	return m, nil
}

// pair matches nodes by the mapping, and the rest by their ids.
func (m *migration) pair(mapping map[string]string) *wire.Error {
	used := map[*definitions.Node]bool{}
	match := func(old, next *definitions.Node) {
		if old != nil && next != nil && m.nodes[old] == nil && !used[next] {
			m.nodes[old], used[next] = next, true
		}
	}
	for _, id := range slices.Sorted(maps.Keys(mapping)) {
		old, next := m.r.flow.Node(id), m.to.Node(mapping[id])
		switch {
		case old == nil:
			return wire.Errorf(wire.Invalid, "the mapping names %.220q, which the run's version does not have", id)
		case next == nil:
			return wire.Errorf(wire.Invalid, "the mapping names %.220q, which version %d does not have", mapping[id], m.version)
		case used[next]:
			return wire.Errorf(wire.Invalid, "the mapping sends two nodes to %q", next.ID)
		}
		match(old, next)
		match(old.Compensate, next.Compensate)
	}
	for _, old := range m.r.flow.Nodes {
		match(old, m.to.Node(old.ID))
	}
	// A node that moved to another scope is another node. Dropping a scope drops what is in it.
	for dropped := true; dropped; {
		dropped = false
		for _, old := range m.r.flow.Nodes {
			if next := m.nodes[old]; next != nil && (m.nodes[old.Parent] != next.Parent || old.Parent != nil && next.Parent == nil) {
				delete(m.nodes, old)
				dropped = true
			}
		}
	}
	return nil
}

// unstarted steps have no attempt open, so they can begin again under the new version.
func unstarted(s *step) bool {
	return s.Frame == nil && s.State != record.Leased && s.State != record.Callback && s.State != record.Waiting
}

func (m *migration) obstacle(s *step) string {
	old := m.r.node(s)
	switch next := m.nodes[old]; {
	case s.Node == record.UndoNode:
	case next == nil && s.More().Host != 0:
	case next == nil && m.to.Form == definitions.DAG && old.Undoes == nil && (unstarted(s) || s.State.Faulted()):
	case next == nil:
		return "it has no counterpart; map it to a node, or skip it first"
	case s.Has(record.Item) && old.Undoes == nil && next.Foreach == nil, s.Frame != nil && (old.Foreach == nil) != (next.Foreach == nil):
		return "its counterpart differs in foreach"
	case !unstarted(s) && next.Kind != old.Kind, m.nodes[old.Host] != next.Host:
		return fmt.Sprintf("%q is of another kind", next.ID)
	}
	return ""
}

// tokens moves the tokens that wait at a gateway to its counterpart's edges.
func (m *migration) tokens(s *step) ([]int, bool) {
	if s.More().Tokens == nil {
		return nil, true
	}
	old := m.r.node(s)
	next := m.nodes[old]
	if next == nil || next.Join != old.Join {
		return nil, false
	}
	moved := make([]int, len(next.In))
	for slot, count := range s.Rare.Tokens {
		at := slices.IndexFunc(next.In, func(edge *definitions.Edge) bool { return edge.From == m.nodes[old.In[slot].From] })
		if at >= 0 {
			moved[at] += count
		} else if count > 0 {
			return nil, false
		}
	}
	return moved, true
}

func (m *migration) plan() *wire.Plan {
	plan := &wire.Plan{From: m.r.Version, To: m.version, Kept: map[string]string{}, Dropped: []string{}, Added: []string{}}
	kept := definitions.Marks(slices.Collect(maps.Values(m.nodes)))
	for _, old := range m.r.flow.Nodes {
		if next := m.nodes[old]; next == nil {
			plan.Dropped = append(plan.Dropped, old.ID)
		} else if m.r.shown(old).State != record.Pending {
			plan.Kept[old.ID] = next.ID
		}
	}
	for _, next := range m.to.Nodes {
		if !kept[next] {
			plan.Added = append(plan.Added, next.ID)
		}
	}
	return plan
}

func (r *run) migrate(command *wire.Command) *wire.Error {
	m, refused := r.prepareMigration(command)
	if refused != nil || m.version == r.Version {
		return refused
	}
	r.note("run.migrate", "", fmt.Sprintf("from version %d to %d", r.Version, m.version), nil)
	m.moveDeadline()
	m.fillDefaults()
	waits := m.letGo()
	kept := m.keptSteps()
	m.rename()
	m.rehouse(kept)
	root := r.at(0)
	r.Body.Loops = trimmed(slices.DeleteFunc(r.Body.Loops, func(index int) bool {
		s := r.at(index)
		if r.node(s).Repeat == nil {
			s.Flags &^= record.Looping
		}
		return !s.Has(record.Looping)
	}))
	if r.flow.Form == definitions.DAG {
		r.recount(r.flow.Nodes)
	}
	for _, s := range r.liveWithin(root) {
		if s.State.Open() && s.Has(record.Begun) {
			m.attachNewBoundaries(r.at(s.Index))
		}
	}
	// A paused run takes events, so its waits do not stay on the agenda.
	for _, s := range waits {
		if s.State == record.Ready && r.status() == wire.Paused {
			r.begin(s)
		}
	}
	r.review(root)
	r.tell(wire.Lifecycle{Event: "migrated"})
	if r.status() == wire.Queued {
		r.c.admit(r.Body.Slot)
	}
	return nil
}

// moveDeadline gives the run the new version's timeout, less what it has used of the old one's.
func (m *migration) moveDeadline() {
	r, left := m.r, m.to.Timeout.Microseconds()
	if r.Body.Deadline != 0 {
		r.Body.Left = r.Body.Deadline - r.c.now
	}
	if left > 0 {
		left = max(left-r.flow.Timeout.Microseconds()+r.Body.Left, 1)
	}
	r.setDeadline(0)
	switch r.Body.Left = 0; {
	case r.status() == wire.Paused:
		r.Body.Left = left
	case r.status() == wire.Running && left > 0:
		r.setDeadline(r.c.now + left)
	}
}

// fillDefaults gives the input the defaults that the new version's expressions count on.
func (m *migration) fillDefaults() {
	r := m.r
	input, ok := decode(r.json(r.Body.Input)).(map[string]any)
	var filled bool
	for _, field := range m.to.Inputs {
		if ok && input[field.Name] == nil && field.Default != nil {
			input[field.Name], filled = field.Default, true
		}
	}
	if filled {
		r.Body.Input, r.input = r.keep(state.Must(encode(input))), nil
	}
}

// letGo takes steps out of what is found by the old version's names: queues, rates and waits. It returns the waits.
func (m *migration) letGo() (waits []*step) {
	r := m.r
	for _, s := range r.liveWithin(r.peek(0)) {
		old := r.node(s)
		switch s = r.at(s.Index); {
		case s.Node == record.UndoNode:
		case m.nodes[old] == nil:
			r.abandon(s, record.Cancelled)
		case s.State.Open() && unstarted(s):
			r.ready(s)
		case s.State.Open() && old.Kind == definitions.Wait && s.Frame == nil:
			r.ready(s)
			waits = append(waits, s)
		}
		if m.to.Form == definitions.DAG && s.Frame == nil && (s.State == record.Ready || s.State.Faulted()) {
			s.Flags &^= record.Begun
		}
	}
	return waits
}

// keptSteps lists the activations. A pending step is one only while it is its node's latest.
func (m *migration) keptSteps() (kept []*step) {
	r := m.r
	for s := range r.steps(1) {
		if s.Node > 0 && (s.State != record.Pending || s.Has(record.Item) || r.peekLatest(r.peek(s.Scope), r.node(s)) == s) {
			kept = append(kept, s)
		}
	}
	return kept
}

func (m *migration) rename() {
	r := m.r
	for s := range r.steps(1) {
		if s.Node <= 0 {
			continue
		}
		s = r.at(s.Index)
		old := r.node(s)
		if tokens, _ := m.tokens(s); tokens != nil {
			s.Rare.Tokens = tokens
		}
		s.Latest, s.Live, s.Prev, s.Flags = 0, 0, 0, s.Flags&^record.Stuck
		next := m.nodes[old]
		if s.Attempt > 0 {
			keepAttempt(s, old, next)
		}
		if next != nil {
			s.Node = next.Index + 1
		} else {
			s.Node, s.Edit().Name = record.DroppedNode, old.ID
		}
	}
	if current := m.nodes[r.flow.Node(r.State)]; current != nil {
		r.State = current.ID
	}
	r.Version, r.flow, r.trail = m.version, m.to, nil
}

// keepAttempt keeps with a step that has been tried what it had from its old node.
func keepAttempt(s *step, old, next *definitions.Node) {
	s.Flags |= record.Migrated
	// A service that has done the work must still know the task by its key.
	if next != nil && next.KeyID != old.KeyID {
		s.Edit().KeyID = cmp.Or(s.More().KeyID, old.KeyID)
	}
	if s.More().Deadline != 0 {
		s.Rare.Timeout = cmp.Or(s.Rare.Timeout, old.Timeout.Microseconds())
	}
}

// rehouse gives each scope a frame for its new members, whose homes point to the steps that exist.
func (m *migration) rehouse(existing []*step) {
	r := m.r
	for _, scope := range append(existing, r.peek(0)) {
		if scope.Frame != nil && !scope.Frame.Listed {
			scope.Frame.Base = r.allocate(len(r.members(r.at(scope.Index))))
		}
	}
	for _, s := range existing {
		if s.Node <= 0 || s.Has(record.Item) {
			continue
		}
		home := r.home(r.at(s.Scope), r.node(s))
		r.at(s.Index).Prev, home.Latest = home.Latest, s.Index
		home.Live += change(false, s.State.Live())
	}
}

func (m *migration) attachNewBoundaries(host *step) {
	r := m.r
	for _, boundary := range r.node(host).Boundaries {
		kept := slices.Contains(slices.Collect(maps.Values(m.nodes)), boundary)
		if !kept && boundary.Kind != definitions.Catch {
			r.attach(host, boundary, 0)
		}
	}
}
