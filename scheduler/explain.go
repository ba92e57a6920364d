package scheduler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

func (r *run) explain(served Served) *wire.Explanation {
	e := &wire.Explanation{Run: r.id, Status: r.status(), Nodes: map[string]wire.Wait{}, CriticalPath: r.criticalPath()}
	switch {
	case r.status() == wire.Queued:
		e.Holders = r.slotHolders()
		e.Summary = "waits for a concurrency slot, held by " + strings.Join(e.Holders, ", ")
	case r.status() == wire.Paused:
		e.Summary = "paused: nothing new begins until it is resumed"
	case r.compensating():
		e.Summary = "undoing its completed nodes, and will then be " + r.Body.Closing
	case r.status().Ended():
		e.Summary = cmp.Or(r.failure(), r.Status)
	}
	if r.isOver() {
		return e
	}
	for node, s := range r.shownSteps() {
		if s.State.Live() || s.Has(record.Looping) || s.State == record.Pending && (r.flow.Form == definitions.DAG || s.More().Tokens != nil) {
			wait := r.waitOf(node, s, served)
			if wait.Status = nodeStatus(s); wait.Reason == "slot" {
				wait.On = e.Holders
			}
			e.Nodes[node.ID] = wait
		}
	}
	return e
}

func because(reason, format string, args ...any) wire.Wait {
	return wire.Wait{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (r *run) waitOf(node *definitions.Node, s *step, served Served) (wait wire.Wait) {
	rare := s.More()
	switch s.State {
	case record.Pending:
		return r.waitOfPending(node, s)
	case record.Ready:
		if r.status() == wire.Queued {
			return because("slot", "the run waits for a concurrency slot")
		}
		return because("paused", "ready, but the run is %s", r.Status)
	case record.Queued:
		if wait = because("worker", "queued for a free %s worker", node.Type); !served(node.Type, s.Queue) {
			wait = because("no_worker", "no worker is subscribed to the type %q with the ref %q", node.Type, s.Queue)
		}
	case record.Leased:
		wait = because("running", "attempt %d is running on worker %s", s.Attempt, s.Worker)
	case record.Callback:
		wait = because("callback", "waits for the service to report back with the task's token")
	case record.Backoff:
		wait = because("backoff", "backoff before attempt %d, after: %s", s.Attempt+1, rare.Error)
	case record.Parked:
		wait = because("rate", "held by its rate of %d per %v", node.Rate.Limit, node.Rate.Per)
	case record.Waiting:
		wait = r.waitOfWaiting(node, s)
	case record.Active:
		if wait = because("scope", "waits for the nodes inside it"); s.Frame.Listed {
			wait = r.waitOfItems(s, served)
		}
	case record.Failed:
		wait = because("failed", "failed: %s; retry the run or skip the node", rare.Error)
	case record.Interrupted:
		wait = because("failed", "stopped when the run failed; a retry starts it again")
	default:
		wait = because("loop", "repeats once the other nodes of this pass have ended")
	}
	wait.Until = asTime(rare.Timer)
	return wait
}

func (r *run) waitOfPending(node *definitions.Node, s *step) wire.Wait {
	var on []string
	for _, edge := range node.In {
		if tokens := s.More().Tokens; tokens != nil {
			if tokens[edge.Slot] == 0 {
				on = append(on, edge.From.ID)
			}
		} else if told := r.tokenOf(r.shown(edge.From)); told == noToken || told == blocked {
			on = append(on, edge.From.ID)
		}
	}
	const named = 5
	list := strings.Join(on[:min(len(on), named)], ", ")
	if len(on) > named {
		list += fmt.Sprintf(" and %d more", len(on)-named)
	}
	wait := because("predecessors", "waits for %s", list)
	switch {
	case s.Has(record.Stuck):
		wait = because("blocked", "waits for %s, behind a failure", list)
	case node.Undoes != nil:
		wait = because("predecessors", "waits for the compensations before it")
	}
	wait.On = on
	return wait
}

func (r *run) waitOfWaiting(node *definitions.Node, s *step) (wait wire.Wait) {
	switch node.Kind {
	case definitions.Sleep:
		return because("timer", "sleeps until %s", asTime(s.More().Wake).Format("2006-01-02 15:04:05 MST"))
	case definitions.Child:
		wait = because("child", "waits for the child run %s", s.Rare.Child)
		wait.On = []string{s.Rare.Child}
	case definitions.Human:
		wait = because("person", "waits for %s", describeCandidates(s.Rare.Human.Who))
		wait.On = []string{r.itemID(s)}
	case definitions.State:
		wait = because("transition", "waits for a trigger: %s", strings.Join(r.triggers(), ", "))
		wait.On = r.triggers()
	case definitions.Wait:
		reason, name := "signal", cmp.Or(node.Listen.Signal, node.ID)
		if node.Listen.Signal == "" && node.Listen.Event != "" {
			reason, name = "event", node.Listen.Event
		}
		wait = because(reason, "waits for the %s %q", reason, name)
		wait.On = []string{name}
	default:
		wait = because("event", "waits for the first of its events")
	}
	return wait
}

func (r *run) waitOfItems(list *step, served Served) wire.Wait {
	frame := list.Frame
	wait := because("items", "%d of %d items have ended, %d of them in failure", frame.Next-frame.Open, frame.Total, frame.Faulted)
	for index := frame.Base + frame.Next - 1; index >= frame.Base; index-- {
		if item := r.peek(index); item.State.Open() {
			inner := r.waitOf(r.node(item), item, served)
			if wait.Message += fmt.Sprintf("; item %d: %s", index-frame.Base, inner.Message); inner.Reason == "no_worker" {
				wait.Reason = inner.Reason
			}
			break
		}
	}
	return wait
}

// criticalPath goes back from the node that ended last, or has been open longest, through the predecessor that let each begin.
func (r *run) criticalPath() []string {
	var last *step
	for node, s := range r.shownSteps() {
		switch {
		case s.Queued == 0, s.State == record.Skipped, node.Parent != nil, node.Undoes != nil:
		case last == nil, s.State.Open() && (!last.State.Open() || s.Queued < last.Queued), !last.State.Open() && s.Ended > last.Ended:
			last = s
		}
	}
	path := []string{}
	for s := last; s != nil; {
		node, queued := r.node(s), s.Queued
		if s.State != record.Skipped {
			path = append(path, node.ID)
		}
		s = nil
		for _, edge := range node.In {
			if before := r.shown(edge.From); before.Ended != 0 && before.Ended < queued && (s == nil || before.Ended > s.Ended) {
				s = before
			}
		}
	}
	slices.Reverse(path)
	return path
}
