package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

const (
	// stepsPerTurn is how many steps a run may begin before others have their turn.
	stepsPerTurn = 20_000
	// maxSteps ends a loop that nothing else would.
	maxSteps = 1_000_000
)

func (r *run) setStatus(next wire.Status) {
	r.touch()
	if r.Status != "" {
		r.unlist()
	}
	if opened := change(r.Status != "" && !r.status().Ended(), !next.Ended()); opened != 0 {
		r.c.meta.Open += opened
		state.Edit[record.Tally](r.c.state, tallyKey(r.Flow)).Open += opened
		if r.Body.Gather != "" {
			r.holdGather(opened > 0)
		}
	}
	r.Status = string(next)
	r.c.state.Add(statusIndex("", next) + r.id)
	r.c.state.Add(statusIndex(r.Flow, next) + r.id)
}

func (r *run) unlist() {
	r.c.state.Remove(statusIndex("", r.status()) + r.id)
	r.c.state.Remove(statusIndex(r.Flow, r.status()) + r.id)
}

// proceed lets a run that has its slot go on.
func (r *run) proceed() {
	event := "started"
	if r.Body.Reopened {
		event = "reopened"
	} else if r.Status != "" {
		r.note("run.running", "", "", nil)
	}
	r.setStatus(wire.Running)
	if r.flow.Timeout > 0 && r.Body.Closing == "" {
		r.setDeadline(r.c.now + r.flow.Timeout.Microseconds())
	}
	r.tell(wire.Lifecycle{Event: event})
}

func (r *run) setDeadline(at int64) { r.c.moveTimer(&r.Body.Deadline, at, deadlineTimer, r.id) }

// reopen makes an ended run open again.
func (r *run) reopen() {
	if !r.status().Ended() {
		return
	}
	r.jot(&record.Note{Time: r.Ended, Type: "run." + r.Status, Detail: r.Error})
	r.Ended, r.Body.Output, r.Body.Reopened = 0, nil, true
	if r.Body.Closing == "" {
		r.Error, r.Body.Code = "", ""
	}
	r.enter()
}

// advance begins the steps that are ready, and ends the run when nothing is left.
func (r *run) advance() {
	body := r.Body
	for budget := stepsPerTurn; r.status() == wire.Running; budget-- {
		switch {
		case len(body.Agenda) == 0:
			body.Agenda = nil
			if r.peek(0).Frame.Open > 0 {
				return
			}
			r.conclude()
		case budget <= 0:
			r.c.addTimer(r.c.now, resumeTimer, r.id)
			return
		case body.Steps > maxSteps && body.Closing == "":
			r.abort(wire.Failed, fmt.Sprintf("the run has passed the limit of %d node activations; does a loop never end?", maxSteps))
		default:
			s := r.at(body.Agenda[0])
			if body.Agenda = body.Agenda[1:]; s.State == record.Ready {
				r.begin(s)
			}
		}
	}
}

// abort stops all that is open. The run ends once what it did has been undone.
func (r *run) abort(status wire.Status, reason string) {
	root, body := r.at(0), r.Body
	if status == wire.Cancelled {
		r.abandonAll(root, record.Cancelled)
	} else {
		r.abandonAll(root, record.Interrupted)
	}
	r.dropMove("the run is " + string(status))
	body.Closing, body.Undoing, body.Redo, body.Agenda, r.Error = string(status), 0, false, nil, reason
	r.setDeadline(0)
	switch {
	case !r.undoRun():
		r.finish(status)
	case r.status() == wire.Paused:
		r.setStatus(wire.Running)
	default:
		r.reopen()
	}
}

// conclude decides what follows when no step is open.
func (r *run) conclude() {
	root, body := r.at(0), r.Body
	if body.Closing == "" {
		if r.Error = r.complete(root); r.Error == "" {
			r.finish(wire.Completed)
			return
		}
		body.Closing = string(wire.Failed)
		r.setDeadline(0)
		if r.undoRun() {
			return
		}
	}
	switch undo := r.peek(body.Undoing); {
	case undo.State.Faulted():
		body.Redo = false
		r.finish(wire.Failed)
	case body.Redo:
		r.retry()
	case body.Closing == string(wire.Cancelled):
		r.abandonAll(root, record.Cancelled)
		r.finish(wire.Cancelled)
	default:
		r.finish(wire.Failed)
	}
}

// complete works out the run's output, or says why it has none.
func (r *run) complete(root *step) (failure string) {
	if failure := r.frameFailure(root); failure != "" {
		return failure
	}
	output, err := evalJSON(r.flow.Output, r.scope(root))
	if err != nil {
		return "output: " + err.Error()
	}
	if r.flow.Output == nil && r.flow.HasVariables() {
		output = r.variablesJSON()
	}
	r.Body.Output = r.keep(output)
	return ""
}

// frameFailure says why a frame with no open step cannot complete, if it cannot.
func (r *run) frameFailure(scope *step) string {
	if scope.Frame.Faulted > 0 {
		first := slices.MinFunc(r.live(scope), func(a, b *step) int { return cmp.Compare(a.Ended, b.Ended) })
		what := fmt.Sprintf("node %q", r.node(first).ID)
		if first.Has(record.Item) && first.More().Undoes == 0 {
			what = fmt.Sprintf("item %d", *r.itemIndex(first))
		}
		if others := scope.Frame.Faulted - 1; others > 0 {
			what += fmt.Sprintf(" (and %d more)", others)
		}
		return shorten(what+" failed: "+first.More().Error, maxErrorLength)
	}
	if r.flow.Form == definitions.BPMN && !scope.Frame.Listed {
		for _, node := range r.members(scope) {
			if s := r.peekLatest(scope, node); s.State == record.Pending && s.More().Tokens != nil {
				return fmt.Sprintf("the gateway %q waits for a token that cannot come", node.ID)
			}
		}
	}
	return ""
}

func (r *run) finish(status wire.Status) {
	c, body := r.c, r.Body
	r.setStatus(status)
	r.Ended = r.stamp()
	c.out.Ended = append(c.out.Ended, r.id)
	r.setDeadline(0)
	c.moveTimer(&body.Sweep, 0, sweepTimer, r.id)
	if status != wire.Failed {
		body.Signals, body.Loops = nil, nil
		c.row.Finished = append(c.row.Finished, record.Finished{ID: r.id, Ended: r.Ended})
	}
	r.countEnd()
	const maxAnnouncedOutput = 64 << 10
	event := wire.Lifecycle{Event: r.Status, Error: r.failure()}
	if output := r.json(body.Output); len(output) <= maxAnnouncedOutput {
		event.Output = output
	}
	r.tell(event)
	r.tellParent()
	r.leave()
}

// failure is the run's error, with that of a compensation that failed too.
func (r *run) failure() string {
	if r.Body != nil && r.Body.Undoing != 0 && r.status() == wire.Failed {
		if undo := r.peek(r.Body.Undoing); undo.State.Faulted() {
			return cmp.Or(r.Error, "cancelled") + "; then " + undo.More().Error
		}
	}
	return r.Error
}

// note adds what someone did to the history.
func (r *run) note(kind, node, detail string, data record.Value) {
	r.jot(&record.Note{Time: r.stamp(), Type: kind, Node: node, Actor: r.c.actorName(), Detail: detail, Data: data})
}

func (r *run) jot(note *record.Note) {
	r.touch()
	r.Body.Notes++
	r.c.state.Shelve(partKey(notePart, r.id, r.Body.Notes), note)
}
