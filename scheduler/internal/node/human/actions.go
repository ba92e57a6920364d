package human

import (
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/repair"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

// Act claims, releases, reassigns or completes the task that a command names.
func Act(r *run.Run, command *wire.Command) *wire.Error {
	s, refused := openTask(r, command.Name)
	if refused != nil {
		return refused
	}
	was, actor := taskOf(s).Who, r.Turn().Actor
	if refused := was.admit(actor); refused != nil && !overrules(actor, command.Action) {
		return refused
	}
	if command.Action == wire.Complete {
		return complete(r, s, command)
	}
	who, refused := reassigned(was, command, r.Turn())
	if refused != nil {
		return refused
	}
	if who.Assignee != was.Assignee || !slices.Equal(who.Groups, was.Groups) {
		r.Note("node."+string(command.Action), r.Node(s).ID, "now for "+who.String())
		assign(r, r.Edit(s.Index), who, "task_assigned")
	}
	return nil
}

// overrules reports whether someone may manage a task that is not theirs.
func overrules(actor *wire.Actor, action wire.Action) bool {
	switch action {
	case wire.Reassign:
		return actor.Operator || !actor.Verified
	case wire.Release:
		return actor.Operator
	}
	return false
}

func openTask(r *run.Run, id string) (*run.Step, *wire.Error) {
	_, index, ok := protocol.ParseItemID(id)
	if !ok || index >= r.Body.Steps || taskOf(r.Peek(index)) == nil {
		return nil, wire.Errorf(wire.NotFound, "there is no human task %.80q", id)
	}
	switch s := r.Peek(index); {
	case s.State == record.Waiting:
		return s, nil
	case s.State == record.Completed && run.ActorOf(s) != "":
		return nil, wire.Errorf(wire.Conflict, "%q has already completed the task", run.ActorOf(s))
	default:
		return nil, wire.Errorf(wire.Conflict, "the task is no longer open: it is %s", s.State.Status())
	}
}

// reassigned returns whom a task is for after a command.
func reassigned(who candidates, command *wire.Command, current *turn.Turn) (candidates, *wire.Error) {
	switch command.Action {
	case wire.ClaimItem:
		who.Assignee = current.ActorName()
		if who.Assignee == "" {
			return who, wire.Errorf(wire.Invalid, "say who claims the task")
		}
	case wire.Release:
		if who.Users == nil && who.Groups == nil && current.Restricted() {
			return who, wire.Errorf(wire.Conflict, "the task has no candidates to go back to; reassign it")
		}
		who.Assignee = ""
	default:
		groups := len(command.Groups)
		if command.Assignee == "" && groups == 0 || groups > maxCandidates {
			return who, wire.Errorf(wire.Invalid, "name the new assignee, or 1 to %d groups", maxCandidates)
		}
		who.Assignee = command.Assignee
		if groups > 0 {
			who.Users = nil
			who.Groups = command.Groups
		}
	}
	return who, nil
}

func complete(r *run.Run, s *run.Step, command *wire.Command) (refused *wire.Error) {
	node := r.Node(s)
	output, err := fillIn(r, s, command.Data)
	if err != nil {
		return wire.Errorf(wire.Invalid, "the form of %q: %v", node.ID, err)
	}
	var target *plan.Node
	if command.To != "" {
		target, refused = repair.Destination(r, node, command.To)
		if refused != nil {
			return refused
		}
		r.Note("node.send", node.ID, "to "+target.ID)
	}
	s = r.Edit(s.Index)
	run.SetActor(s, r.Turn().ActorName())
	announce(r, s, "task_completed")
	if target == nil {
		r.Complete(s, output)
	} else {
		repair.Send(r, s, target, output)
	}
	return nil
}

func fillIn(r *run.Run, s *run.Step, data []byte) ([]byte, error) {
	if r.Node(s).Fields == nil {
		return data, nil
	}
	filled, err := r.Values().ApplyFields(fieldsOf(r, s), r.Values().MustDecode(data))
	if err != nil {
		return nil, err
	}
	return jsonvalue.Encode(filled)
}
