package repair

import (
	"slices"
	"strconv"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// named finds the steps that an operator means by a node's id, or by "ID[INDEX]" for one item.
func named(r *run.Run, name string) (*plan.Node, []*run.Step, *wire.Error) {
	id, item := name, -1
	if match := run.ItemName.FindStringSubmatch(name); match != nil {
		id = match[1]
		item, _ = strconv.Atoi(match[2])
	}
	node, refused := r.Named(id)
	if refused != nil {
		return nil, nil, refused
	}
	shown := r.Shown(node)
	if item >= 0 {
		if shown.Frame == nil || item >= shown.Frame.Total {
			return nil, nil, wire.Errorf(wire.NotFound, "the node %q has no item %d", id, item)
		}
		return node, []*run.Step{r.Peek(shown.Frame.Base + item)}, nil
	}
	steps := slices.DeleteFunc(r.AllLive(), func(s *run.Step) bool { return r.Node(s) != node || r.ItemIndex(s) != nil })
	if len(steps) == 0 {
		steps = []*run.Step{shown}
	}
	return node, steps, nil
}

// Skip ends a node with an output, and lets its successors run. One that is pending is skipped when its turn comes.
func Skip(r *run.Run, name string, output []byte) *wire.Error {
	node, steps, refused := named(r, name)
	if refused != nil {
		return refused
	}
	s := steps[0]
	isUndo := run.ItemOf(s).Undoes != 0
	switch {
	case s.State == record.Bypassed || s.Has(record.Bypass):
		return nil
	case r.IsOver(), !isUndo && r.Compensating():
		return r.Forbids("skip a node")
	case !isUndo && r.UndoFailed():
		return r.Forbids("skip a node until the undo that failed is retried or skipped")
	case listHasEnded(r, s):
		return wire.Errorf(wire.Conflict, "the node %q has ended, so its items cannot be skipped", node.ID)
	case !r.Form().CanSkip(node, s):
		return wire.Errorf(wire.Conflict, "the node %q is %s, so it cannot be skipped", name, s.State.Status())
	}
	r.AddNote(&record.Note{
		Time: r.Stamp(), Type: "node.skip", Node: node.ID, Item: r.ItemIndex(s), Actor: r.Turn().ActorName(), Data: r.Keep(output),
	})
	switch {
	case isUndo:
		r.Reopen()
	case s.State == record.Pending && !s.Has(record.Item):
		// That mends nothing, so a failed run does not do again what it has undone.
	default:
		r.Forward()
		if listHasEnded(r, s) {
			r.SkipAgain(s, output)
			return nil
		}
		_, steps, _ = named(r, name)
	}
	for _, s := range steps {
		bypass(r, r.Edit(s.Index), output)
	}
	return nil
}

func listHasEnded(r *run.Run, s *run.Step) bool {
	return s.Has(record.Item) && !r.Peek(s.Scope).State.Live()
}

func bypass(r *run.Run, s *run.Step, output []byte) {
	if s.State == record.Pending {
		s.Flags |= record.Bypass
		s.Output = r.Keep(output)
		return
	}
	if !s.State.Live() {
		return
	}
	r.Stop(s)
	r.Revive(s)
	if s.Frame != nil {
		r.AbandonAll(s, record.Cancelled)
	}
	r.Bypass(s, output)
}
