package scheduler

import (
	"cmp"
	"errors"
	"hash/crc32"
	"math"
	"strconv"
	"time"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// maxLostLeases makes a dead letter of a task that kills every worker.
const maxLostLeases = 5

// A fault is why an attempt failed.
type fault struct {
	message string
	// code names a business error, which a boundary can catch.
	code            string
	permanent, lost bool
	// after is the least time before the next attempt.
	after time.Duration
}

// succeed ends a step with an output, as Completed or Bypassed.
func (r *run) succeed(s *step, state record.State, output []byte) {
	node := r.node(s)
	edges, err := r.accept(s, node, state, output)
	if err != nil {
		s.Output = nil
		code, _ := errors.AsType[thrown](err)
		r.fail(s, fault{message: err.Error(), code: string(code), permanent: true})
		return
	}
	if state == record.Completed {
		r.fillCache(s, node, output)
	}
	r.end(s, state, edges)
}

// accept takes in an output, and chooses the edges that get a token outside a DAG.
func (r *run) accept(s *step, node *definitions.Node, state record.State, output []byte) ([]*definitions.Edge, error) {
	s.Output = r.keepAgain(s.Output, output)
	if r.flow.Form == definitions.DAG {
		if node.Repeat != nil && state == record.Completed && !s.Has(record.Item) {
			return nil, r.decideRepeat(s, node.Repeat)
		}
		return nil, nil
	}
	if node.Steers {
		r.steer(s)
	}
	if (s.Frame == nil || !s.Frame.Listed) && !r.isGuard(s) {
		if err := r.absorbAs(s, node, state); err != nil {
			return nil, err
		}
	}
	return r.chooseEdges(s, node)
}

// close ends a step and tells no other.
func (r *run) close(s *step, state record.State) {
	r.setState(s, state)
	s.Ended = r.stamp()
	if s.Rare != nil {
		r.detachBoundaries(s)
		if state == record.Completed {
			s.Rare.Error = ""
		}
	}
}

// end ends a step and lets what depends on it go on.
func (r *run) end(s *step, state record.State, edges []*definitions.Edge) {
	was := r.tokenOf(s)
	r.close(s, state)
	switch {
	case s.Has(record.Item):
		r.itemEnded(s)
	case r.flow.Form == definitions.DAG:
		r.pass(s, was)
	default:
		if s.More().Host != 0 && state != record.Failed {
			r.boundaryFired(s)
		}
		r.send(r.at(s.Scope), edges)
		if r.isGuard(s) {
			r.guardEnded(s)
		}
	}
	r.review(r.at(s.Scope))
}

// fail ends the step's attempt, and the step too if it may not try again.
func (r *run) fail(s *step, f fault) {
	node, rare := r.node(s), s.Edit()
	rare.Error = shorten(f.message, maxErrorLength)
	r.recordAttempt(s, f.lost)
	if f.lost {
		if rare.Lost++; rare.Lost < maxLostLeases {
			r.ready(s)
			return
		}
		rare.Error = "the lease was lost " + strconv.Itoa(rare.Lost) + " times; the task may be killing its workers"
	} else if rare.Failures++; !f.permanent && f.code == "" && rare.Failures < node.Retry.Attempts {
		r.setState(s, record.Backoff)
		rare.Wake = r.c.now + max(r.backoff(s, node.Retry), f.after).Microseconds()
		r.arm(s)
		return
	}
	if f.code != "" && r.catch(s, f) {
		return
	}
	isBPMN := r.flow.Form == definitions.BPMN
	if node.ContinueOnError && isBPMN && f.code == "" && r.ignoreFailure(s, node) {
		return
	}
	continues := node.ContinueOnError && !isBPMN
	if continues && (!s.Has(record.Item) || rare.Undoes != 0) || r.isGuard(s) {
		edges, _ := r.chooseEdges(s, node)
		r.end(s, record.Handled, edges)
		return
	}
	r.tell(wire.Lifecycle{Event: "node_failed", Node: node.ID, Error: rare.Error})
	// The items of a node that continues on error are no dead letters: the node decides when all have ended.
	if continues {
		r.end(s, record.Failed, nil)
		return
	}
	r.close(s, record.Failed)
	s.Flags |= record.Dead
	r.c.meta.Dead++
	r.index(s, deadIndex)
	if r.flow.Form == definitions.DAG && !s.Has(record.Item) {
		r.pass(s, noToken)
	}
	if f.code != "" && r.Ancestors != nil && isBPMN {
		// The caller may have a boundary for it.
		r.Body.Code = f.code
		r.abort(wire.Failed, rare.Error)
		return
	}
	r.review(r.at(s.Scope))
}

// recordAttempt moves the open attempt, if there is one, into the step's past.
func (r *run) recordAttempt(s *step, lost bool) {
	if s.Started == 0 || s.Frame != nil {
		return
	}
	rare := s.Edit()
	// A node that is tried without end keeps its first attempts and its latest.
	const keptAttempts = 100
	if len(rare.Past) >= keptAttempts {
		rare.Past = append(rare.Past[:keptAttempts/2], rare.Past[keptAttempts/2+1:]...)
	}
	rare.Past = append(rare.Past, record.Attempt{
		Number: s.Attempt, Started: s.Started, Ended: r.stamp(), Worker: s.Worker, With: s.With,
		Error: rare.Error, Reported: s.Has(record.Reported), Lost: lost, Child: cmp.Or(rare.Child, rare.FormerChild),
	})
	s.Started, s.Worker = 0, ""
}

// notePastRef keeps with the failed attempts a ref that their step no longer has.
func notePastRef(s *step, ref string) {
	for i, past := range s.More().Past {
		s.Rare.Past[i].Ref = cmp.Or(past.Ref, ref)
	}
}

// backoff adds up to a fifth as jitter, which is derived so that a replay finds the same.
func (r *run) backoff(s *step, policy definitions.Retry) time.Duration {
	jitter := float64(crc32.ChecksumIEEE([]byte(r.taskKey(s)+strconv.Itoa(s.Attempt)))) / math.MaxUint32
	growth := min(math.Pow(policy.Backoff, float64(s.Rare.Failures-1)), math.MaxInt64)
	return time.Duration(min(float64(policy.Delay)*growth*(1+jitter/5), float64(policy.MaxDelay)))
}

// stop takes a step's work away from whoever has it.
func (r *run) stop(s *step) {
	if s.State == record.Leased {
		if r.c.out.Revoked == nil {
			r.c.out.Revoked = map[string][]string{}
		}
		r.c.out.Revoked[s.Worker] = append(r.c.out.Revoked[s.Worker], r.token(s))
	}
	r.cancelChild(s)
}

// abandon ends a live step, and all inside it, as Cancelled or Interrupted. It tells no other step.
func (r *run) abandon(s *step, state record.State) {
	if !s.State.Live() {
		return
	}
	if s.Frame != nil {
		r.abandonAll(s, state)
	}
	switch {
	case s.State.Open():
		r.stop(s)
		if s.More().Host != 0 || r.isGuard(s) {
			state = record.Cancelled
		}
		r.close(s, state)
	case state == record.Interrupted:
	case s.State == record.Failed:
		r.stop(s)
		r.setState(s, record.Handled)
	default:
		r.setState(s, record.Cancelled)
	}
}

func (r *run) abandonAll(scope *step, state record.State) {
	for _, s := range r.live(scope) {
		r.abandon(r.at(s.Index), state)
	}
}
