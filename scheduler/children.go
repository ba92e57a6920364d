package scheduler

import (
	"fmt"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// maxDepth limits child flows within child flows.
const maxDepth = 32

// A letter goes between a run and its child. The letters from one partition to another are
// numbered, and applied once and in order, so that a cancel cannot overtake its start.
type letter struct {
	Kind letterKind `json:"kind"`
	// Ancestors ends with the parent, whose Step waits for the Child.
	Ancestors []string `json:"ancestors"`
	Step      int      `json:"step"`
	Child     string   `json:"child"`

	Flow      string      `json:"flow,omitempty"`
	Data      wire.JSON   `json:"data,omitempty"`
	Initiator string      `json:"initiator,omitempty"`
	Trace     string      `json:"trace,omitempty"`
	Status    wire.Status `json:"status,omitempty"`
	Error     string      `json:"error,omitempty"`
	Code      string      `json:"code,omitempty"`
}

type letterKind string

const (
	startLetter  letterKind = "start"
	resumeLetter letterKind = "resume"
	cancelLetter letterKind = "cancel"
	endedLetter  letterKind = "ended"
)

func (c *Core) post(to string, l *letter) {
	partition, _ := wire.RunPartition(to)
	c.letters[partition] = append(c.letters[partition], marshal(l))
}

func (r *run) letterTo(s *step, kind letterKind) *letter {
	return &letter{Kind: kind, Ancestors: append(slices.Clone(r.Ancestors), r.id), Step: s.Index, Child: s.Rare.Child}
}

// startChild starts a child, or resumes the one that failed the step's last attempt.
func (r *run) startChild(s *step) error {
	if child := s.More().Child; child != "" {
		r.c.post(child, r.letterTo(s, resumeLetter))
		return nil
	}
	if err := definitions.CheckID(s.Ref); err != nil {
		return err
	}
	if len(r.Ancestors) >= maxDepth {
		return fmt.Errorf("child flows are nested more than %d deep", maxDepth)
	}
	s.Edit().Child = r.c.deriveID(s.Ref)
	l := r.letterTo(s, startLetter)
	l.Flow, l.Data, l.Initiator, l.Trace = s.Ref, r.json(s.With), r.Initiator, r.Body.Trace
	r.c.post(l.Child, l)
	return nil
}

func (r *run) cancelChild(s *step) {
	if child := s.More().Child; child != "" {
		r.c.post(child, r.letterTo(s, cancelLetter))
		r.forgetChild(s)
	}
}

// forgetChild makes the step's next attempt start a new child. The history keeps the link.
func (r *run) forgetChild(s *step) {
	s.Rare.FormerChild, s.Rare.Child = s.Rare.Child, ""
}

func (r *run) tellParent() {
	if r.Ancestors != nil {
		r.c.answer(&letter{
			Ancestors: r.Ancestors, Step: r.Body.ParentStep, Child: r.id,
			Status: r.status(), Data: r.json(r.Body.Output), Error: r.failure(), Code: r.Body.Code,
		})
	}
}

func (c *Core) answer(l *letter) {
	l.Kind, l.Ancestors = endedLetter, l.Ancestors[len(l.Ancestors)-1:]
	c.post(l.Ancestors[0], l)
}

func (c *Core) receive(mail *wire.Mail) {
	if mail.Renumber {
		c.meta.Received[mail.From] = mail.First - 1
	}
	for i, data := range mail.Letters {
		// The sender repeats everything from the first letter that it has no acknowledgement for.
		if mail.First+uint64(i) != c.meta.Received[mail.From]+1 {
			continue
		}
		c.meta.Received[mail.From]++
		var l letter
		if wire.Unmarshal(data, &l) == nil {
			_ = contain(func() { c.read(&l) }) // one run's letter must not lose the others'
			c.settle()
		}
	}
}

func (c *Core) read(l *letter) {
	gone := func(refused *wire.Error) {
		c.answer(&letter{Ancestors: l.Ancestors, Step: l.Step, Child: l.Child, Error: refused.Message})
	}
	switch l.Kind {
	case startLetter:
		o := &origin{ancestors: l.Ancestors, parentStep: l.Step, Start: wire.Start{
			Run: l.Child, Flow: l.Flow, Input: l.Data, Trace: l.Trace, Actor: &wire.Actor{Name: l.Initiator},
		}}
		if started := c.start(o); started.Error != nil {
			gone(started.Error)
		}
	case resumeLetter:
		switch r, refused := c.readable(l.Child); {
		case refused != nil:
			gone(refused)
		case r.status() == wire.Failed:
			r.note("run.retry", "", "by its parent", nil)
			r.guard(r.retry)
		case r.status().Ended():
			r.tellParent()
		}
	case cancelLetter:
		if r := c.run(l.Child); r != nil {
			r.guard(func() { _ = r.cancel("run.cancel", "cancelled with its parent") }) // it may have completed meanwhile
		}
	case endedLetter:
		if r := c.run(l.Ancestors[0]); r != nil && r.peek(l.Step).More().Child == l.Child {
			r.guard(func() { r.childEnded(r.at(l.Step), l) })
		}
	}
}

func (r *run) childEnded(s *step, l *letter) {
	// A child that someone repaired lets its parent go on too.
	if s.State == record.Failed && l.Status == wire.Completed && r.Body.Undoing == 0 && r.Body.Closing != string(wire.Cancelled) {
		r.note("node.retry", r.node(s).ID, "its child was repaired", nil)
		r.forward()
		r.retryStep(s)
		return
	}
	if s.State != record.Waiting {
		return
	}
	if l.Status == wire.Completed {
		r.childCompleted(s, l.Data, l.Code)
		return
	}
	message := l.Error
	switch l.Status {
	case "":
		// The child could not start, or is no longer kept, so there is nothing to link to.
		s.Rare.Child = ""
	case wire.Cancelled:
		r.forgetChild(s)
		message = fmt.Sprintf("the child run %s was cancelled", l.Child)
	case wire.Failed:
		message = fmt.Sprintf("the child run %s failed: %s", l.Child, l.Error)
	}
	r.fail(s, fault{message: message, code: l.Code})
}
