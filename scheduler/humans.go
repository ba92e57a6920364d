package scheduler

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

const (
	inboxIndex    = "m/"
	maxCandidates = 1000
)

// inboxOf is the list of one user, group or run, or with no kind, of all.
func inboxOf(kind, name string) string { return inboxIndex + digest(kind, name) }

func (r *run) itemID(s *step) string { return r.id + "." + strconv.Itoa(s.Index) }

// names reads a list, or one text with commas.
func names(value any) (found []string) {
	list, err := expression.List(value)
	if err != nil {
		text, _ := expression.Text(value)
		for name := range strings.SplitSeq(text, ",") {
			list = append(list, strings.TrimSpace(name))
		}
	}
	for _, element := range list {
		if name, _ := expression.Text(element); name != "" {
			found = append(found, name)
		}
	}
	return found
}

func candidates(options map[string]any) (record.Candidates, error) {
	assignee, err := expression.Text(options["assignee"])
	who := record.Candidates{Assignee: assignee, Users: names(options["users"]), Groups: names(options["groups"])}
	if len(who.Users)+len(who.Groups) > maxCandidates {
		err = fmt.Errorf("a task has at most %d candidate users and groups", maxCandidates)
	}
	return who, err
}

// offer puts a human task into the inboxes.
func (r *run) offer(s *step, with any) (err error) {
	options, _ := with.(map[string]any)
	human := &record.Human{}
	if human.Who, err = candidates(options); err != nil {
		return err
	}
	if escalation, ok := options["escalate"].(map[string]any); ok {
		who, err := candidates(escalation)
		if err != nil {
			return fmt.Errorf("escalate: %w", err)
		}
		human.Escalate = &who
	}
	if due, _ := expression.Text(options["due"]); due != "" {
		at, err := definitions.ParseMoment(due, asTime(r.c.now))
		if err != nil {
			return fmt.Errorf("due: %w", err)
		}
		human.Due = max(at.UnixMicro(), 1)
	}
	if remind, _ := expression.Text(options["remind"]); remind != "" {
		every, err := definitions.ParseDuration(remind)
		if err != nil {
			return fmt.Errorf("remind: %w", err)
		}
		human.Remind = every.Microseconds()
	}
	data, _ := encode(options["data"]) // it is part of With, which was encoded
	human.Data = r.keep(data)
	human.Name, _ = options["name"].(string)
	human.Description, _ = options["description"].(string)
	s.Edit().Human, s.Rare.Wake = human, human.Due
	r.arm(s)
	r.assign(s, human.Who, "task_created")
	return nil
}

func (r *run) assign(s *step, who record.Candidates, event string) {
	s.Rare.Human.Who = who
	r.unindex(s)
	r.index(s, inboxOf("", ""))
	for _, run := range append(slices.Clone(r.Ancestors), r.id) {
		r.index(s, inboxOf("run", run))
	}
	users := who.Users
	if who.Assignee != "" {
		users = []string{who.Assignee}
	}
	for _, user := range users {
		r.index(s, inboxOf("user", user))
	}
	for _, group := range who.Groups {
		r.index(s, inboxOf("group", group))
	}
	r.tell(wire.Lifecycle{Event: event, Node: r.node(s).ID, Item: r.itemID(s)})
}

// overdue escalates a task when it falls due, and reminds of it from then on.
func (r *run) overdue(s *step) {
	human, node := s.Rare.Human, r.node(s)
	event := "task_reminder"
	if !human.Overdue {
		event, human.Overdue = "task_overdue", true
		r.note("node.overdue", node.ID, "", nil)
	}
	r.tell(wire.Lifecycle{Event: event, Node: node.ID, Item: r.itemID(s)})
	if who := human.Escalate; who != nil {
		human.Escalate = nil
		r.note("node.escalate", node.ID, "to "+describeCandidates(*who), nil)
		r.assign(s, *who, "task_escalated")
	}
	if s.Rare.Wake = 0; human.Remind > 0 {
		s.Rare.Wake = r.c.now + human.Remind
	}
	r.arm(s)
}

func describeCandidates(who record.Candidates) string {
	people := slices.Clone(who.Users)
	for _, group := range who.Groups {
		people = append(people, "the group "+group)
	}
	return cmp.Or(who.Assignee, strings.Join(people, " or "), "anyone")
}

// mayAct refuses someone who is not the task's assignee or, if a token vouches for them, no candidate.
func mayAct(actor *wire.Actor, who record.Candidates) *wire.Error {
	if actor == nil || actor.Name == who.Assignee && actor.Name != "" {
		return nil
	}
	open := who.Assignee == "" && who.Users == nil && who.Groups == nil
	candidate := slices.Contains(who.Users, actor.Name) || slices.ContainsFunc(actor.Groups, func(group string) bool { return slices.Contains(who.Groups, group) })
	switch {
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
		if who.Users == nil && who.Groups == nil && actor != nil && actor.Verified {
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
