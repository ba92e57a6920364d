package scheduler

import (
	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A scope is what the expressions of one step can see.
type scope struct {
	r     *run
	s     *step
	extra map[string]any
}

func (r *run) scope(s *step) scope { return scope{r: r, s: s} }

// subject is the step whose point of view counts: a compensation sees what the undone step saw.
func (sc scope) subject() *step {
	if undone := sc.s.More().Undoes; undone != 0 {
		return sc.r.peek(undone)
	}
	return sc.s
}

func (sc scope) Value(name string) any {
	if value, ok := sc.extra[name]; ok {
		return value
	}
	r := sc.r
	switch name {
	case "input":
		if r.input == nil {
			r.input = r.decoded(r.Body.Input)
		}
		return r.input
	case "run":
		return map[string]any{"id": r.id, "key": r.Key, "flow": r.Flow, "version": r.Version, "initiator": r.Initiator}
	case "vars":
		return r.visibleVariables(sc.s)
	case "now":
		return asTime(r.c.now)
	case "fired":
		return sc.s.More().Fired
	case "item", "index", "items":
		return sc.ofItem(name)
	case "pass", "previous":
		return sc.ofLoop(name)
	case "state":
		return r.State
	case "data", "transition":
		return sc.ofMove(name)
	}
	return nil
}

func (sc scope) ofItem(name string) any {
	r, s := sc.r, sc.subject()
	for s.Index != 0 && !s.Has(record.Item) {
		s = r.peek(s.Scope)
	}
	switch {
	case s.Index == 0:
		return nil
	case name == "item":
		return r.decoded(s.More().Element)
	case name == "index":
		return *r.itemIndex(s)
	}
	return itemCounts(r.peek(s.Scope).Frame)
}

func (sc scope) ofLoop(name string) any {
	subject := sc.subject()
	loop := sc.r.node(subject).Loop
	if loop == nil {
		return nil
	}
	last := sc.r.peekLatest(sc.r.peek(0), loop)
	// A compensation sees the pass of the step that it undoes.
	if subject != sc.s {
		if last = subject; subject.Has(record.Item) {
			last = sc.r.peek(subject.Scope)
		}
	}
	switch pass := last.More().Pass; {
	case name == "pass":
		return pass + 1
	case pass > 0:
		return sc.r.decoded(sc.r.peek(last.Rare.Previous).Output)
	}
	return nil
}

func (sc scope) ofMove(name string) any {
	move := sc.r.Body.Trying
	if move == nil {
		move = sc.r.Body.Move
	}
	if move == nil {
		move = &record.Move{}
	}
	if name == "transition" {
		return map[string]any{"trigger": move.Trigger, "from": move.From, "to": move.To, "actor": move.Actor}
	}
	if move.Data == nil {
		return map[string]any{}
	}
	return sc.r.decoded(move.Data)
}

// stepOf returns the activation of a node that the step sees.
func (sc scope) stepOf(id string) *step {
	r, node := sc.r, sc.r.flow.Node(id)
	if node == nil {
		return &step{}
	}
	s := r.shown(node)
	if subject := sc.subject(); subject != sc.s {
		if r.node(subject) == node {
			s = subject
		}
		s = r.endedBy(s, subject.Ended)
	}
	return s
}

func (sc scope) Member(root, id string) any {
	s := sc.stepOf(id)
	failed := s.State == record.Failed || s.State == record.Handled
	switch {
	case root == "errors" && failed:
		return s.More().Error
	case root == "errors":
		return nil
	}
	return sc.r.decoded(s.Output)
}

// passing is the scope of a task's parameters, which only the worker reads, so large values go to it undecoded.
type passing struct{ scope }

func (p passing) Stored(root, id string) *expression.Stored {
	switch {
	case root == "input":
		return p.r.stored(p.r.Body.Input)
	case root == "nodes" && id != "":
		return p.r.stored(p.stepOf(id).Output)
	}
	return nil
}

func (r *run) scopeOfWith(s *step, node *definitions.Node) expression.Scope {
	// A cache needs equal values to be equal bytes.
	if node.Kind == definitions.Task && node.Cache == nil && r.flow.Form == definitions.DAG {
		return passing{r.scope(s)}
	}
	return r.scope(s)
}

// fixed is the scope of a trigger.
type fixed map[string]any

func (f fixed) Value(name string) any   { return f[name] }
func (fixed) Member(string, string) any { return nil }
