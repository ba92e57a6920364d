// Package human is the kind of node that waits for a person, and what people do to it.
package human

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// Kind is what a human task does.
var Kind = &run.Kind{Perform: offer, Wake: fallDue, Explain: explain}

// Everyone is the prefix under which all open tasks are found.
var Everyone = inbox("", "")

// OfUser is Everyone for the tasks that a user has, or may claim.
func OfUser(name string) string { return inbox("user", name) }

// OfGroup is Everyone for the tasks that a group is a candidate for.
func OfGroup(name string) string { return inbox("group", name) }

// OfRun is Everyone for the tasks of a run, and of the runs below it.
func OfRun(id string) string { return inbox("run", id) }

func inbox(kind, name string) string { return "m/" + key.Digest(kind, name) }

func taskOf(s *run.Step) *task { return tasks.Of(s).Task }

func taskID(r *run.Run, s *run.Step) string { return r.ID + "." + strconv.Itoa(s.Index) }

func announce(r *run.Run, s *run.Step, event string) {
	r.Announce(wire.Lifecycle{Event: event, Node: r.Node(s).ID, Item: taskID(r, s)})
}

func offer(r *run.Run, s *run.Step) error {
	options := r.Object(s.With)
	t, err := readTask(options, calendar.Reader(r.Plan.Edition), r.Turn().Time())
	if err != nil {
		return err
	}
	data, _ := jsonvalue.Compact(options["data"]) // it is part of With, which was encoded
	t.Data = r.Keep(data)
	tasks.Edit(s).Task = t
	r.WakeAt(s, t.Due)
	assign(r, s, t.Who, "task_created")
	return nil
}

func readTask(options map[string]any, times calendar.Reader, now time.Time) (*task, error) {
	who, err := readCandidates(options)
	if err != nil {
		return nil, err
	}
	t := &task{Who: who}
	t.Name, _ = options["name"].(string)
	t.Description, _ = options["description"].(string)
	if escalation, ok := options["escalate"].(map[string]any); ok {
		next, err := readCandidates(escalation)
		if err != nil {
			return nil, fmt.Errorf("escalate: %w", err)
		}
		t.Escalate = &next
	}
	if due, _ := jsonvalue.Text(options["due"]); due != "" {
		at, err := times.Moment(due, now)
		if err != nil {
			return nil, fmt.Errorf("due: %w", err)
		}
		t.Due = max(at.UnixMicro(), 1)
	}
	if remind, _ := jsonvalue.Text(options["remind"]); remind != "" {
		every, err := calendar.ParseDuration(remind)
		if err != nil {
			return nil, fmt.Errorf("remind: %w", err)
		}
		t.Remind = every.Microseconds()
	}
	return t, nil
}

// assign moves a task into the inboxes of some people.
func assign(r *run.Run, s *run.Step, who candidates, event string) {
	taskOf(s).Who = who
	r.Unindex(s)
	r.Index(s, Everyone)
	for _, id := range append(slices.Clone(r.Ancestors), r.ID) {
		r.Index(s, OfRun(id))
	}
	users := who.Users
	if who.Assignee != "" {
		users = []string{who.Assignee}
	}
	for _, user := range users {
		r.Index(s, OfUser(user))
	}
	for _, group := range who.Groups {
		r.Index(s, OfGroup(group))
	}
	announce(r, s, event)
}

// fallDue escalates a task when it falls due, and reminds of it from then on.
func fallDue(r *run.Run, s *run.Step) {
	t, node := taskOf(s), r.Node(s).ID
	event := "task_reminder"
	if !t.Overdue {
		event = "task_overdue"
		t.Overdue = true
		r.Note("node.overdue", node, "")
	}
	announce(r, s, event)
	if who := t.Escalate; who != nil {
		t.Escalate = nil
		r.Note("node.escalate", node, "to "+who.String())
		assign(r, s, *who, "task_escalated")
	}
	var next int64
	if t.Remind > 0 {
		next = r.Now() + t.Remind
	}
	r.WakeAt(s, next)
}

func explain(r *run.Run, s *run.Step) wire.Wait {
	waits := run.Because("person", "waits for %s", taskOf(s).Who)
	waits.On = []string{taskID(r, s)}
	return waits
}

// Shown describes an open task.
func Shown(r *run.Run, s *run.Step) wire.Item {
	node, t := r.Node(s), taskOf(s)
	return wire.Item{
		ID: taskID(r, s), Run: r.ID, Flow: r.Flow, Key: r.Key, Node: node.ID,
		Name: cmp.Or(t.Name, node.Name, node.ID), Description: cmp.Or(t.Description, node.Description),
		Assignee: t.Who.Assignee, Users: t.Who.Users, Groups: append([]string{}, t.Who.Groups...),
		Form: jsonvalue.Shown(fieldsOf(r, s)), Data: r.JSON(t.Data),
		Created: record.Time(s.Started), Due: record.Time(t.Due),
	}
}

// fieldsOf returns what a task asks for. A prefilled field whose variable has a value may be left out.
func fieldsOf(r *run.Run, s *run.Step) []plan.Field {
	node := r.Node(s)
	if !node.Prefilled {
		return node.Fields
	}
	fields := slices.Clone(node.Fields)
	vars, _ := r.Scope(s).Value("vars").(map[string]any)
	for i := range fields {
		if vars[fields[i].Name] != nil {
			fields[i].Required = false
			fields[i].Default = nil
		}
	}
	return fields
}
