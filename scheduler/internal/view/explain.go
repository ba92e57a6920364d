package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/limit"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// Served reports whether any worker takes the tasks of a type and ref.
type Served func(taskType, ref string) bool

// Explain says why each node of a run stands where it does.
func Explain(r *run.Run, slots *limit.Slots, served Served) *wire.Explanation {
	e := &wire.Explanation{Run: r.ID, Status: r.Status, Nodes: map[string]wire.Wait{}, CriticalPath: criticalPath(r)}
	switch {
	case r.Status == wire.Queued:
		e.Holders = slots.Holders(r)
		e.Summary = "waits for a concurrency slot, held by " + strings.Join(e.Holders, ", ")
	case r.Status == wire.Paused:
		e.Summary = "paused: nothing new begins until it is resumed"
	case r.Compensating():
		e.Summary = "undoing its completed nodes, and will then be " + string(r.Body.Closing)
	case r.Status.Ended():
		e.Summary = cmp.Or(r.Failure(), string(r.Status))
	}
	if r.IsOver() {
		return e
	}
	for node, s := range shownSteps(r) {
		var wait wire.Wait
		switch {
		case s.State == record.Pending:
			wait = pendingWait(r, node, s)
		case s.State.Live() || s.Has(record.Looping):
			wait = waitOf(r, s, served)
		}
		if wait.Reason == "slot" {
			wait.On = e.Holders
		}
		if wait.Reason != "" {
			wait.Status = s.State.Status()
			e.Nodes[node.ID] = wait
		}
	}
	return e
}

func waitOf(r *run.Run, s *run.Step, served Served) (wait wire.Wait) {
	node, failure := r.Node(s), run.FailureOf(s).Error
	switch state := s.State; {
	case state == record.Ready && r.Status == wire.Queued:
		return run.Because("slot", "the run waits for a concurrency slot")
	case state == record.Ready:
		return run.Because("paused", "ready, but the run is %s", r.Status)
	case state == record.Queued && served(node.Type, s.Queue):
		wait = run.Because("worker", "queued for a free %s worker", node.Type)
	case state == record.Queued:
		wait = run.Because("no_worker", "no worker is subscribed to the type %q with the ref %q", node.Type, s.Queue)
	case state == record.Leased:
		wait = run.Because("running", "attempt %d is running on worker %s", s.Attempt, s.Worker)
	case state == record.Callback:
		wait = run.Because("callback", "waits for the service to report back with the task's token")
	case state == record.Backoff:
		wait = run.Because("backoff", "backoff before attempt %d, after: %s", s.Attempt+1, failure)
	case state == record.Parked:
		wait = run.Because("rate", "held by its rate of %d per %v", node.Rate.Limit, node.Rate.Per)
	case state == record.Waiting:
		wait = r.Kind(node).Explain(r, s)
	case state == record.Active && s.IsList():
		wait = itemsWait(r, s.Frame, served)
	case state == record.Active:
		wait = run.Because("scope", "waits for the nodes inside it")
	case state == record.Failed:
		wait = run.Because("failed", "failed: %s; retry the run or skip the node", failure)
	case state == record.Interrupted:
		wait = run.Because("failed", "stopped when the run failed; a retry starts it again")
	default:
		wait = run.Because("loop", "repeats once the other nodes of this pass have ended")
	}
	wait.Until = record.Time(run.NextTimer(s))
	return wait
}

// pendingWait is zero for a step that nothing is on its way to.
func pendingWait(r *run.Run, node *plan.Node, s *run.Step) (wait wire.Wait) {
	const named = 5
	on, coming := r.Form().Awaited(r, node, s)
	list := strings.Join(on[:min(len(on), named)], ", ")
	if len(on) > named {
		list += fmt.Sprintf(" and %d more", len(on)-named)
	}
	switch {
	case !coming:
	case s.Has(record.Stuck):
		wait = run.Because("blocked", "waits for %s, behind a failure", list)
	case node.Undoes != nil:
		wait = run.Because("predecessors", "waits for the compensations before it")
	default:
		wait = run.Because("predecessors", "waits for %s", list)
	}
	wait.On = on
	return wait
}

func itemsWait(r *run.Run, list *record.Frame, served Served) wire.Wait {
	wait := run.Because("items", "%d of %d items have ended, %d of them in failure", list.Next-list.Open, list.Total, list.Faulted)
	for i := list.Next - 1; i >= 0; i-- {
		item := r.Peek(list.Base + i)
		if !item.State.Open() {
			continue
		}
		inner := waitOf(r, item, served)
		wait.Message += fmt.Sprintf("; item %d: %s", i, inner.Message)
		if inner.Reason == "no_worker" {
			wait.Reason = inner.Reason
		}
		break
	}
	return wait
}

// criticalPath goes back from the node that has been open longest, or ended last, through what let each begin.
func criticalPath(r *run.Run) []string {
	var last *run.Step
	for node, s := range shownSteps(r) {
		began := s.Queued != 0 && s.State != record.Skipped
		if began && node.Parent == nil && node.Undoes == nil && (last == nil || holdsUpMore(s, last)) {
			last = s
		}
	}
	path := []string{}
	for s := last; s != nil; s = enabler(r, s) {
		if s.State != record.Skipped {
			path = append(path, r.Node(s).ID)
		}
	}
	slices.Reverse(path)
	return path
}

func holdsUpMore(s, other *run.Step) bool {
	if other.State.Open() {
		return s.State.Open() && s.Queued < other.Queued
	}
	return s.State.Open() || s.Ended > other.Ended
}

// enabler returns the last predecessor that ended before a step was ready, or nil.
func enabler(r *run.Run, s *run.Step) (last *run.Step) {
	for _, edge := range r.Node(s).In {
		before := r.Shown(edge.From)
		if before.Ended != 0 && before.Ended < s.Queued && (last == nil || before.Ended > last.Ended) {
			last = before
		}
	}
	return last
}
