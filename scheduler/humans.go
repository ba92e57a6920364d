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
