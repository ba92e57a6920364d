package run

import (
	"bytes"
	"fmt"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
)

const maxRefLength = 8 << 10

// Begin starts a ready step's next attempt.
func (r *Run) Begin(s *Step) { r.FailOn(s, r.begin(s, r.Node(s))) }

// FailOn fails a step if there is an error. An expression that fails would fail again, so it is not retried.
func (r *Run) FailOn(s *Step, err error) {
	if err != nil {
		r.Fail(s, Fault{Message: err.Error(), Permanent: true})
	}
}

func (r *Run) begin(s *Step, node *plan.Node) error {
	isItem := s.Has(record.Item)
	if !isItem && !r.form.Admit(r, s) {
		return nil
	}
	if s.Has(record.Bypass) {
		r.Bypass(s, r.JSON(s.Output))
		return nil
	}
	if isItem {
		return r.prepare(s, node)
	}
	if !s.Has(record.Begun) {
		holds, err := r.Holds(node.When, s)
		if err != nil {
			return fmt.Errorf("when: %w", err)
		}
		if !holds || r.listIsSkipped(s, node.Foreach) {
			r.form.PassOver(r, s)
			return nil
		}
		s.Flags |= record.Begun
		r.form.Enter(r, s)
	}
	r.form.Begin(r, s)
	if node.Foreach != nil {
		return r.expand(s, node)
	}
	return r.prepare(s, node)
}

// prepare works out what an attempt is given, and then looks for its output in the cache, or dispatches it.
func (r *Run) prepare(s *Step, node *plan.Node) error {
	formerRef, formerWith := s.Ref, s.With
	with, err := r.evaluate(s, node)
	if s.Ref != formerRef {
		notePastRef(s, formerRef)
	}
	// A child that was started with other parameters cannot stand for this attempt.
	sameChild := node.Kind == plan.Child && s.Ref == formerRef && bytes.Equal(s.With, formerWith)
	if s.Has(record.Migrated) && !sameChild {
		r.cancelChild(s)
	}
	if err != nil {
		return err
	}
	if node.Cache == nil {
		return r.dispatch(s, node, with)
	}
	cacheKey, err := r.nameCache(s, node)
	if err != nil {
		return fmt.Errorf("cache: %w", err)
	}
	if cacheKey == "" || s.Has(record.Fresh) {
		return r.dispatch(s, node, with)
	}
	r.Ask(intent.ReadCache{Step: s.Index, Key: cacheKey})
	return nil
}

// evaluate fills in the step's ref and parameters, and returns the parameters.
func (r *Run) evaluate(s *Step, node *plan.Node) (any, error) {
	if node.Ref.Is(plan.Text) && node.With == nil {
		s.Ref = node.Ref.Text
		s.With = nil
		return nil, nil
	}
	var secrets []expression.SecretAt
	if err := r.evaluateRef(s, node, &secrets); err != nil {
		return nil, fmt.Errorf("ref: %w", err)
	}
	with, err := expression.Render(node.With, r.scopeOfWith(s, node), []string{"with"}, &secrets)
	if err != nil {
		return nil, fmt.Errorf("with: %w", err)
	}
	data, err := jsonvalue.Compact(with)
	if err != nil {
		return nil, fmt.Errorf("with: %w", err)
	}
	r.keepParameters(s, node, data)
	keepSecrets(s, secrets)
	return with, nil
}

// keepParameters stores once what tasks have in common.
func (r *Run) keepParameters(s *Step, node *plan.Node, data []byte) {
	switch {
	case r.holds(s.With, data):
	case node.Kind == plan.Task && len(data) >= worthSharing:
		s.With = r.keepLike(r.likelySource(s, node), data)
	default:
		s.With = r.Keep(data)
	}
}

// likelySource returns the value that a task's parameters are most likely to repeat.
func (r *Run) likelySource(s *Step, node *plan.Node) record.Value {
	switch {
	case s.Has(record.Item):
		return r.Peek(max(s.Index-1, r.Peek(s.Scope).Frame.Base)).With
	case s.Prev != 0:
		return r.Peek(s.Prev).With
	case len(node.In) == 1:
		if output := r.Shown(node.In[0].From).Output; len(r.bytes(output)) >= worthSharing {
			return output
		}
	}
	return r.Body.Input
}

func (r *Run) evaluateRef(s *Step, node *plan.Node, secrets *[]expression.SecretAt) error {
	ref, err := expression.Render(node.Ref, r.Scope(s), []string{"ref"}, secrets)
	if err != nil {
		return err
	}
	s.Ref, err = jsonvalue.Text(ref)
	if len(s.Ref) > maxRefLength {
		s.Ref = ""
		return fmt.Errorf("it is longer than %d bytes", maxRefLength)
	}
	return err
}

func keepSecrets(s *Step, found []expression.SecretAt) {
	var secrets []secret
	for _, at := range found {
		secrets = append(secrets, secret(at))
	}
	if secrets != nil || inputs.Of(s).Secrets != nil {
		inputs.Edit(s).Secrets = secrets
	}
}

// dispatch queues a task, or performs any other node once its rate allows.
func (r *Run) dispatch(s *Step, node *plan.Node, with any) error {
	if node.Rate != nil {
		group, err := expression.Text(node.Rate.Key, r.Scope(s))
		if err != nil {
			return fmt.Errorf("rate: %w", err)
		}
		inputs.Edit(s).Rate = key.Digest(r.Flow, node.ID, group)
	}
	switch {
	case node.Kind == plan.Task:
		r.enqueue(s, node, with)
	case node.Rate != nil:
		r.Ask(intent.TakeRate{Step: s.Index})
	default:
		r.Perform(s)
	}
	return nil
}

// Perform begins the attempt of a node that needs no worker.
func (r *Run) Perform(s *Step) {
	r.StartAttempt(s, record.Waiting)
	r.FailOn(s, r.Kind(r.Node(s)).Perform(r, s))
}

// StartAttempt counts an attempt, and starts its timeout.
func (r *Run) StartAttempt(s *Step, state record.State) {
	r.SetState(s, state)
	s.Attempt++
	s.Started = r.Stamp()
	s.Flags &^= record.Reported | record.Migrated
	r.timeOutAfter(s, r.Now(), r.Node(s).Timeout)
}

// RateOf names the rate that a step draws on.
func RateOf(s *Step) string { return inputs.Of(s).Rate }

// Park holds a step that its rate has no room for, findable under a prefix.
func (r *Run) Park(s *Step, prefix string) {
	r.SetState(s, record.Parked)
	r.Index(s, prefix)
}

// nameCache keeps with a step the key of its output in the cache. It is empty if the output is not to be cached.
func (r *Run) nameCache(s *Step, node *plan.Node) (string, error) {
	// An earlier attempt may have had another key.
	named := inputs.Edit(s)
	named.Cache = ""
	text, known, err := r.cacheKey(s, node)
	if known && err == nil {
		named.Cache = key.Digest(r.Flow, node.ID, node.Type, s.Ref, text)
	}
	return named.Cache, err
}

func (r *Run) cacheKey(s *Step, node *plan.Node) (text string, known bool, err error) {
	if node.Cache.Key != nil {
		return expression.Key(node.Cache.Key, r.Scope(s))
	}
	if ofKind := r.Kind(node).CacheKey; ofKind != nil {
		return ofKind(r, s)
	}
	return string(r.JSON(s.With)), true, nil
}

// CacheHit completes a step with an earlier run's output.
func (r *Run) CacheHit(s *Step, output []byte) {
	s.Flags |= record.Cached
	r.Complete(s, output)
}

// CacheMiss lets a step do its own work.
func (r *Run) CacheMiss(s *Step) { r.FailOn(s, r.dispatch(s, r.Node(s), wire.JSON(r.JSON(s.With)))) }

func (r *Run) fillCache(s *Step, output []byte) {
	cache, cacheKey := r.Node(s).Cache, inputs.Of(s).Cache
	if cache != nil && cacheKey != "" && !s.Has(record.Cached) {
		r.Ask(intent.WriteCache{Key: cacheKey, Output: output, For: cache.For})
	}
}
