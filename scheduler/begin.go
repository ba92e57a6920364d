package scheduler

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// ready puts a step on the agenda.
func (r *run) ready(s *step) {
	r.setState(s, record.Ready)
	if s.Queued == 0 {
		s.Queued = r.stamp()
	}
	r.Body.Agenda = append(r.Body.Agenda, s.Index)
}

// begin starts a ready step's next attempt. An expression that fails would fail again, so it is not retried.
func (r *run) begin(s *step) {
	if err := r.try(s, r.node(s)); err != nil {
		r.fail(s, fault{message: err.Error(), permanent: true})
	}
}

func (r *run) try(s *step, node *definitions.Node) error {
	if r.flow.Form == definitions.DAG && !s.Has(record.Item|record.Begun) {
		switch r.verdict(s) {
		case taken:
		case skipped:
			if !s.Has(record.Bypass) {
				r.end(s, record.Skipped, nil)
				return nil
			}
		default:
			// A repair took a predecessor's token back while the step was on the agenda.
			r.setState(s, record.Pending)
			r.consider(s)
			return nil
		}
	}
	if s.Has(record.Bypass) {
		r.succeed(s, record.Bypassed, r.json(s.Output))
		return nil
	}
	if !s.Has(record.Item) {
		if !s.Has(record.Begun) {
			holds, err := expression.Holds(node.When, r.scope(s))
			if err != nil {
				return fmt.Errorf("when: %w", err)
			}
			if !holds {
				r.passOver(s)
				return nil
			}
			s.Flags |= record.Begun
			r.notePass(s, node)
			if node.Enters != "" {
				r.enterState(node.Enters)
			} else if r.flow.Form == definitions.StateMachine && node.Type == "state" && r.State != node.ID {
				// A repair has passed over the state's on_enter.
				r.enterState(node.ID)
			}
		}
		r.attachBoundaries(s, node)
		if node.Foreach != nil {
			return r.expand(s, node)
		}
	}
	formerRef, formerWith := s.Ref, s.With
	with, err := r.evaluate(s, node)
	if s.Ref != formerRef {
		notePastRef(s, formerRef)
	}
	// A child that was started with other parameters cannot stand for this attempt.
	if s.Has(record.Migrated) && (node.Kind != definitions.Child || s.Ref != formerRef || !bytes.Equal(s.With, formerWith)) {
		r.cancelChild(s)
	}
	if err != nil {
		return err
	}
	if hit, err := r.useCache(s, node); hit || err != nil {
		return err
	}
	if err := r.nameRate(s, node); err != nil {
		return err
	}
	if node.Kind == definitions.Task {
		r.enqueue(s, node, with)
		return nil
	}
	if !r.withinRate(s, node) {
		return nil
	}
	r.startAttempt(s, node, record.Waiting)
	return r.perform(s, node, with)
}

// evaluate fills in the step's ref and parameters, and returns the parameters.
func (r *run) evaluate(s *step, node *definitions.Node) (any, error) {
	if constant, ok := node.Ref.(expression.Constant); ok && node.With == nil {
		if s.Ref, ok = constant.Value.(string); ok {
			s.With = nil
			return nil, nil
		}
	}
	var secrets []expression.SecretAt
	ref, err := expression.Render(node.Ref, r.scope(s), []string{"ref"}, &secrets)
	if err == nil {
		s.Ref, err = expression.Text(ref)
	}
	const maxRefLength = 8 << 10
	if len(s.Ref) > maxRefLength {
		s.Ref, err = "", fmt.Errorf("it is longer than %d bytes", maxRefLength)
	}
	if err != nil {
		return nil, fmt.Errorf("ref: %w", err)
	}
	with, err := expression.Render(node.With, r.scopeOfWith(s, node), []string{"with"}, &secrets)
	if err != nil {
		return nil, fmt.Errorf("with: %w", err)
	}
	data, err := encode(with)
	if err != nil {
		return nil, fmt.Errorf("with: %w", err)
	}
	s.With = r.keepAgain(s.With, data)
	if s.Rare != nil {
		s.Rare.Secrets = nil
	}
	for _, secret := range secrets {
		s.Edit().Secrets = append(s.More().Secrets, record.Secret(secret))
	}
	return with, nil
}

func (r *run) startAttempt(s *step, node *definitions.Node, state record.State) {
	r.setState(s, state)
	s.Attempt, s.Started, s.Flags = s.Attempt+1, r.stamp(), s.Flags&^(record.Reported|record.Migrated)
	if node.Timeout > 0 {
		s.Edit().Deadline = r.c.now + node.Timeout.Microseconds()
		r.arm(s)
	}
}

// perform does the work of a node that needs no worker.
func (r *run) perform(s *step, node *definitions.Node, with any) error {
	switch node.Kind {
	case definitions.Set:
		s.Output, s.With = s.With, nil
		r.succeed(s, record.Completed, r.json(s.Output))
	case definitions.Decide:
		result, err := evalJSON(node.Table, r.scope(s))
		if err != nil {
			return err
		}
		r.succeed(s, record.Completed, result)
	case definitions.Sleep:
		return r.sleep(s)
	case definitions.Wait:
		return r.listen(s, node.Listen)
	case definitions.Child:
		return r.startChild(s)
	case definitions.Human:
		return r.offer(s, with)
	case definitions.State:
		r.rest(s)
	case definitions.Scope:
		r.openScope(s, node)
	case definitions.Undo:
		r.undoScope(s, node)
	case definitions.Throw:
		r.throw(s, node)
	case definitions.Terminate:
		r.terminate(s, node)
	case definitions.Emit:
		return r.emit(s)
	case definitions.Race:
	default:
		return errors.New("the node cannot be activated by an edge")
	}
	return nil
}

func (r *run) sleep(s *step) error {
	options, _ := r.decoded(s.With).(map[string]any)
	moment, ok := options["until"]
	if !ok {
		moment = options["for"]
	}
	text, err := expression.Text(moment)
	if err != nil {
		return err
	}
	until, err := definitions.ParseMoment(text, asTime(r.c.now))
	if err != nil {
		return err
	}
	s.Edit().Wake = max(until.UnixMicro(), r.c.now)
	r.arm(s)
	return nil
}

func (r *run) emit(s *step) error {
	if err := definitions.CheckEventName(s.Ref, false); err != nil {
		return err
	}
	data := r.json(s.With)
	if err := r.c.checkValue("the event", data); err != nil {
		return err
	}
	r.c.row.Effects = append(r.c.row.Effects, Effect{Kind: EventEffect, Name: s.Ref, ID: r.taskKey(s), Data: data})
	r.succeed(s, record.Completed, nil)
	return nil
}
