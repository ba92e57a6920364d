// Package migration moves a run to another version of its flow.
package migration

import (
	"fmt"
	"maps"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/catalog"
	"github.com/braidflow/braid/scheduler/internal/form"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// A Migration has been checked, and can be described or applied.
type Migration struct {
	run.Mapping
	r *run.Run
}

// Check pairs the run's nodes with those of the version that a command names, or says why the run cannot go there.
func Check(r *run.Run, flows *catalog.Catalog, command *wire.Command) (*Migration, *wire.Error) {
	if r.IsOver() || r.Compensating() || !r.Form().Settled(r) {
		return nil, r.Forbids("be migrated now")
	}
	to, version, refused := flows.Resolve(r.Flow, command.Version)
	if refused != nil {
		return nil, refused
	}
	m := &Migration{run.Mapping{To: to, Version: version, Nodes: map[*plan.Node]*plan.Node{}}, r}
	if refused := form.CheckSame(r.Plan, &m.Mapping); refused != nil {
		return nil, refused
	}
	renames := command.Mapping
	if version == r.Version {
		renames = nil
	}
	if refused := m.pair(renames); refused != nil {
		return nil, refused
	}
	for _, s := range r.AllLive() {
		if reason := m.obstacle(s); reason != "" {
			const format = "the node %q is %s, and in version %d %s"
			return nil, wire.Errorf(wire.Conflict, format, r.Node(s).ID, s.State.Status(), version, reason)
		}
	}
	return m, r.Form().CheckMapping(r, &m.Mapping)
}

// pair matches nodes by the renames, and the rest by their ids.
func (m *Migration) pair(renames map[string]string) *wire.Error {
	var used plan.NodeSet
	match := func(old, next *plan.Node) {
		if old != nil && next != nil && m.Nodes[old] == nil && used.Add(next) {
			m.Nodes[old] = next
		}
	}
	for _, id := range slices.Sorted(maps.Keys(renames)) {
		old, next := m.r.Plan.Node(id), m.To.Node(renames[id])
		switch {
		case old == nil:
			return wire.Errorf(wire.Invalid, "the mapping names %.220q, which the run's version does not have", id)
		case next == nil:
			return wire.Errorf(wire.Invalid, "the mapping names %.220q, which version %d does not have", renames[id], m.Version)
		case used.Has(next):
			return wire.Errorf(wire.Invalid, "the mapping sends two nodes to %q", next.ID)
		}
		match(old, next)
		match(old.Compensate, next.Compensate)
	}
	for _, old := range m.r.Plan.Nodes {
		match(old, m.To.Node(old.ID))
	}
	m.dropMoved()
	return nil
}

// dropMoved takes a node in another scope for another node. Dropping a scope drops what is in it.
func (m *Migration) dropMoved() {
	for dropped := true; dropped; {
		dropped = false
		for _, old := range m.r.Plan.Nodes {
			next := m.Nodes[old]
			if next != nil && (m.Nodes[old.Parent] != next.Parent || old.Parent != nil && next.Parent == nil) {
				delete(m.Nodes, old)
				dropped = true
			}
		}
	}
}

// obstacle says why a live step cannot go to the other version, if it cannot.
func (m *Migration) obstacle(s *run.Step) string {
	old := m.r.Node(s)
	switch next := m.Nodes[old]; {
	case s.Node == record.UndoNode, next == nil && m.r.Form().CanDrop(m.r, s):
	case next == nil:
		return "it has no counterpart; map it to a node, or skip it first"
	case s.Has(record.Item) && old.Undoes == nil && next.Foreach == nil,
		s.Frame != nil && (old.Foreach == nil) != (next.Foreach == nil):
		return "its counterpart differs in foreach"
	case !run.Unstarted(s) && next.Kind != old.Kind, m.Nodes[old.Host] != next.Host:
		return fmt.Sprintf("%q is of another kind", next.ID)
	}
	return ""
}

// Describe says what Apply would do.
func (m *Migration) Describe() *wire.MigrationPlan {
	r := m.r
	described := &wire.MigrationPlan{
		From: r.Version, To: m.Version, Kept: map[string]string{}, Dropped: []string{}, Added: []string{},
	}
	for _, old := range r.Plan.Nodes {
		if next := m.Nodes[old]; next == nil {
			described.Dropped = append(described.Dropped, old.ID)
		} else if r.Shown(old).State != record.Pending {
			described.Kept[old.ID] = next.ID
		}
	}
	kept := m.Kept()
	for _, next := range m.To.Nodes {
		if !kept.Has(next) {
			described.Added = append(described.Added, next.ID)
		}
	}
	return described
}
