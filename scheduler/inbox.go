package scheduler

import (
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// These are what people do to an open human task.

// isRestricted reports whether a token vouches for whoever acts, and does not make them an operator.
func (c *Core) isRestricted() bool { return c.actor != nil && c.actor.Verified && !c.actor.Operator }

// mayAct refuses someone who is not the task's assignee or, if a token vouches for them, no candidate.
func mayAct(actor *wire.Actor, who record.Candidates) *wire.Error {
	if actor == nil || actor.Name == who.Assignee && actor.Name != "" {
		return nil
	}
	open := who.Assignee == "" && who.Users == nil && who.Groups == nil
	candidate := slices.Contains(who.Users, actor.Name) || slices.ContainsFunc(actor.Groups, func(group string) bool { return slices.Contains(who.Groups, group) })
	switch {
	case actor.Verified && open && !actor.Operator:
		return wire.Errorf(wire.Forbidden, "the task names no candidates, so only an operator may act on it")
	case actor.Verified && !open && !candidate:
		return wire.Errorf(wire.Forbidden, "the task is for %s, and %q is not a candidate", describeCandidates(who), actor.Name)
	case who.Assignee != "" && actor.Name != "":
		return wire.Errorf(wire.Conflict, "the task is assigned to %q", who.Assignee)
	}
	return nil
}

func (r *run) openItem(id string) (*step, *wire.Error) {
	_, index, ok := wire.ParseItemID(id)
	if !ok || index >= r.Body.Steps || r.peek(index).More().Human == nil {
		return nil, wire.Errorf(wire.NotFound, "there is no human task %.80q", id)
	}
	switch s := r.peek(index); {
	case s.State == record.Waiting:
		return s, nil
	case s.State == record.Completed && s.Rare.Actor != "":
		return nil, wire.Errorf(wire.Conflict, "%q has already completed the task", s.Rare.Actor)
	default:
		return nil, wire.Errorf(wire.Conflict, "the task is no longer open: it is %s", nodeStatus(s))
	}
}

func (r *run) actOnItem(command *wire.Command) *wire.Error {
	s, refused := r.openItem(command.Name)
	if refused != nil {
		return refused
	}
	actor, who, node := r.c.actor, s.Rare.Human.Who, r.node(s)
	managing := command.Action == wire.Reassign || command.Action == wire.Release
	if overrules := managing && (actor == nil || !actor.Verified && command.Action == wire.Reassign || actor.Operator); !overrules {
		if refused := mayAct(actor, who); refused != nil {
			return refused
		}
	}
	switch command.Action {
	case wire.Complete:
		return r.completeItem(s, node, command)
	case wire.ClaimItem:
		if who.Assignee = r.c.actorName(); who.Assignee == "" {
			return wire.Errorf(wire.Invalid, "say who claims the task")
		}
	case wire.Release:
		if who.Users == nil && who.Groups == nil && r.c.isRestricted() {
			return wire.Errorf(wire.Conflict, "the task has no candidates to go back to; reassign it")
		}
		who.Assignee = ""
	default:
		if command.Assignee == "" && len(command.Groups) == 0 || len(command.Groups) > maxCandidates {
			return wire.Errorf(wire.Invalid, "name the new assignee, or 1 to %d groups", maxCandidates)
		}
		if who.Assignee = command.Assignee; len(command.Groups) > 0 {
			who.Users, who.Groups = nil, command.Groups
		}
	}
	if was := s.Rare.Human.Who; who.Assignee != was.Assignee || !slices.Equal(who.Groups, was.Groups) {
		r.note("node."+string(command.Action), node.ID, "now for "+describeCandidates(who), nil)
		r.assign(r.at(s.Index), who, "task_assigned")
	}
	return nil
}

// formOf returns a task's form. In BPMN, a field that is left out keeps the value that its variable has.
func (r *run) formOf(s *step) definitions.Fields {
	form := r.node(s).Form
	if r.flow.Form == definitions.BPMN {
		form = slices.Clone(form)
		vars := r.visibleVariables(s)
		for i := range form {
			if vars[form[i].Name] != nil {
				form[i].Required, form[i].Default = false, nil
			}
		}
	}
	return form
}

func (r *run) completeItem(s *step, node *definitions.Node, command *wire.Command) *wire.Error {
	output := []byte(command.Data)
	if node.Form != nil {
		form, err := r.formOf(s).Apply(decode(output))
		if err == nil {
			output, err = encode(form)
		}
		if err != nil {
			return wire.Errorf(wire.Invalid, "the form of %q: %v", node.ID, err)
		}
	}
	var target *definitions.Node
	if command.To != "" {
		var refused *wire.Error
		if target, refused = r.detourTarget(node, command.To); refused != nil {
			return refused
		}
		r.note("node.send", node.ID, "to "+target.ID, nil)
	}
	s = r.at(s.Index)
	s.Rare.Actor = r.c.actorName()
	r.tell(wire.Lifecycle{Event: "task_completed", Node: node.ID, Item: r.itemID(s)})
	if target == nil {
		r.succeed(s, record.Completed, output)
	} else {
		r.detour(s, target, output)
	}
	return nil
}
