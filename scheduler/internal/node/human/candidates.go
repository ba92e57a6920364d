package human

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
)

const maxCandidates = 1000

func readCandidates(options map[string]any) (candidates, error) {
	assignee, err := jsonvalue.Text(options["assignee"])
	who := candidates{Assignee: assignee, Users: readNames(options["users"]), Groups: readNames(options["groups"])}
	if len(who.Users)+len(who.Groups) > maxCandidates {
		err = fmt.Errorf("a task has at most %d candidate users and groups", maxCandidates)
	}
	return who, err
}

// readNames reads a list, or one text with commas.
func readNames(value any) (found []string) {
	list, err := jsonvalue.List(value)
	if err != nil {
		text, _ := jsonvalue.Text(value)
		for name := range strings.SplitSeq(text, ",") {
			list = append(list, strings.TrimSpace(name))
		}
	}
	for _, element := range list {
		if name, _ := jsonvalue.Text(element); name != "" {
			found = append(found, name)
		}
	}
	return found
}

func (who candidates) String() string {
	people := slices.Clone(who.Users)
	for _, group := range who.Groups {
		people = append(people, "the group "+group)
	}
	return cmp.Or(who.Assignee, strings.Join(people, " or "), "anyone")
}

func (who candidates) include(actor *wire.Actor) bool {
	named := func(group string) bool { return slices.Contains(who.Groups, group) }
	return slices.Contains(who.Users, actor.Name) || slices.ContainsFunc(actor.Groups, named)
}

// admit refuses someone who is not the assignee or, if they are verified, no candidate.
func (who candidates) admit(actor *wire.Actor) *wire.Error {
	if actor == nil || actor.Name == who.Assignee && actor.Name != "" {
		return nil
	}
	open := who.Assignee == "" && who.Users == nil && who.Groups == nil
	switch {
	case actor.Verified && open && !actor.Operator:
		return wire.Errorf(wire.Forbidden, "the task names no candidates, so only an operator may act on it")
	case actor.Verified && !open && !who.include(actor):
		return wire.Errorf(wire.Forbidden, "the task is for %s, and %q is not a candidate", who, actor.Name)
	case who.Assignee != "" && actor.Name != "":
		return wire.Errorf(wire.Conflict, "the task is assigned to %q", who.Assignee)
	}
	return nil
}
