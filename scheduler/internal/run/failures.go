package run

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/record"
)

const (
	// maxLostLeases makes a dead letter of a task that kills every worker.
	maxLostLeases = 5
	// keptAttempts bounds the past of a node that is tried without end. It keeps its first attempts and its latest.
	keptAttempts = 100
)

// A Fault is why an attempt failed.
type Fault struct {
	Message string
	// Code names a business error, which a form may catch.
	Code            string
	Permanent, Lost bool
	// After is the least time before the next attempt.
	After time.Duration
}

// Thrown is the code of a business error.
type Thrown string

func (code Thrown) Error() string { return fmt.Sprintf("the error %q was thrown", string(code)) }

// FailureOf returns what has gone wrong with a step.
func FailureOf(s *Step) Failure { return failures.Of(s) }

// SetError changes a step's error.
func (r *Run) SetError(s *Step, message string) { failures.Edit(s).Error = r.shorten(message) }

func (r *Run) shorten(message string) string {
	return protocol.Shorten(message, record.MaxError, r.Turn().ErrorTail)
}

// ForgetAttempts takes a step's failed attempts out of the history.
func ForgetAttempts(s *Step) { failures.Edit(s).Past = nil }

// Fail ends the step's attempt, and the step too if it may not try again.
func (r *Run) Fail(s *Step, f Fault) {
	r.SetError(s, f.Message)
	r.recordAttempt(s, f.Lost)
	if r.tryAgain(s, f) || r.form.Catch(r, s, f) {
		return
	}
	node := r.Node(s)
	r.Announce(wire.Lifecycle{Event: "node_failed", Node: node.ID, Error: FailureOf(s).Error})
	// The items of a node that continues on error are no dead letters: the node decides when all have ended.
	if node.ContinueOnError {
		r.End(s, record.Failed, nil)
		return
	}
	r.Close(s, record.Failed)
	s.Flags |= record.Dead
	r.Ask(intent.CountDead{By: 1})
	r.Index(s, DeadPrefix)
	if !r.form.Failed(r, s, f) {
		r.Review(r.Edit(s.Scope))
	}
}

// ContinuesPast reports whether a step's failure is handled at once. That of an item is left to its list.
func (r *Run) ContinuesPast(s *Step) bool { return r.Node(s).ContinueOnError && r.ItemIndex(s) == nil }

// tryAgain counts a failure, and reports whether another attempt will follow.
func (r *Run) tryAgain(s *Step, f Fault) bool {
	failure, policy := failures.Edit(s), r.Node(s).Retry
	if f.Lost {
		failure.Lost++
		if failure.Lost >= maxLostLeases {
			failure.Error = fmt.Sprintf("the lease was lost %d times; the task may be killing its workers", failure.Lost)
			return false
		}
		r.Ready(s)
		return true
	}
	failure.Failed++
	if f.Permanent || f.Code != "" || failure.Failed >= policy.Attempts {
		return false
	}
	r.SetState(s, record.Backoff)
	r.WakeAt(s, r.Turn().After(max(r.backoff(s, policy), f.After)))
	return true
}

// backoff adds up to a fifth as jitter, which is derived so that a replay finds the same.
func (r *Run) backoff(s *Step, policy plan.Retry) time.Duration {
	jitter := float64(crc32.ChecksumIEEE([]byte(r.TaskKey(s)+strconv.Itoa(s.Attempt)))) / math.MaxUint32
	growth := min(math.Pow(policy.Backoff, float64(FailureOf(s).Failed-1)), math.MaxInt64)
	return time.Duration(min(float64(policy.Delay)*growth*(1+jitter/5), float64(policy.MaxDelay)))
}

// recordAttempt moves the open attempt, if there is one, into the step's past.
func (r *Run) recordAttempt(s *Step, lost bool) {
	if s.Started == 0 || s.Frame != nil {
		return
	}
	failure := failures.Edit(s)
	if len(failure.Past) >= keptAttempts {
		failure.Past = slices.Delete(failure.Past, keptAttempts/2, keptAttempts/2+1)
	}
	attempt := Attempt{
		Number: s.Attempt, Started: s.Started, Ended: r.Stamp(), Worker: s.Worker, With: s.With,
		Error: failure.Error, Reported: s.Has(record.Reported), Lost: lost, Child: ChildOf(s).Latest(),
	}
	if lost {
		attempt.Period = cmp.Or(r.Turn().RestoredLease.Microseconds(), s.Period)
	}
	failure.Past = append(failure.Past, attempt)
	s.Started, s.Worker = 0, ""
}

// notePastRef keeps with the failed attempts a ref that their step no longer has.
func notePastRef(s *Step, ref string) {
	for i, past := range FailureOf(s).Past {
		failures.Edit(s).Past[i].Ref = cmp.Or(past.Ref, ref)
	}
}

// Retry opens every failed step again. A compensation that failed is finished first.
func (r *Run) Retry() {
	within := r.Peek(r.Body.Undoing)
	if r.UndoFailed() {
		r.Body.Redo = r.Body.Closing == wire.Failed
	} else {
		r.Forward()
		within = r.Peek(0)
	}
	for _, s := range r.LiveWithin(within) {
		if s.Has(record.Dead) {
			r.RetryStep(r.Edit(s.Index))
		}
	}
	r.Reopen()
}

// Forward turns a run that had failed towards completion: what was undone or interrupted is done again.
func (r *Run) Forward() {
	body := r.Body
	undone, wasClosing := r.undoneNodes(), body.Closing != ""
	body.Closing, body.Undoing, body.Redo = "", 0, false
	if r.Status.Ended() {
		r.Reopen()
	} else {
		r.Error = ""
		if wasClosing {
			r.startDeadline()
		}
	}
	if undone != nil {
		r.form.Redo(r, undone)
	}
	if !wasClosing {
		return
	}
	// Inner steps go first, so that no scope is reviewed while empty.
	for _, s := range slices.Backward(r.AllLive()) {
		if s.State == record.Interrupted {
			r.RetryStep(r.Edit(s.Index))
		}
	}
}

// RetryStep gives a faulted step a new set of attempts, under the same key.
func (r *Run) RetryStep(s *Step) {
	if !s.State.Faulted() {
		return
	}
	r.Revive(s)
	if s.Frame != nil {
		r.Review(s)
	}
}

// Revive opens a faulted step, and the scopes that had failed because of it.
func (r *Run) Revive(s *Step) {
	if !s.State.Faulted() {
		return
	}
	r.Revive(r.Edit(s.Scope))
	was, failure := s.State, failures.Edit(s)
	r.AddNote(&record.Note{
		Time: s.Ended, Type: "node." + string(s.State.Status()), Node: r.Node(s).ID, Item: r.ItemIndex(s), Detail: failure.Error,
	})
	if s.Frame != nil {
		r.SetState(s, record.Active)
	} else {
		s.Started, s.Worker = 0, ""
		r.Ready(s)
	}
	s.Ended = 0
	*failure = Failure{Past: failure.Past}
	if !s.Has(record.Item) {
		r.form.Revived(r, s, was)
	}
}
