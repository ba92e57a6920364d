package run

import (
	"cmp"
	"fmt"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/timer"
)

const (
	// maxSteps ends a loop that nothing else would.
	maxSteps           = 1_000_000
	maxAnnouncedOutput = 64 << 10
)

// CheckInput does all that can refuse a start, before anything is stored. It returns the input as the run keeps it.
func (r *Run) CheckInput(input []byte) ([]byte, error) {
	flow := r.Plan
	if jsonvalue.IsNull(input) {
		input = []byte("{}")
	}
	if flow.Inputs != nil || flow.Variables {
		object, err := r.Values().ApplyFields(flow.Inputs, r.Values().MustDecode(input))
		if err != nil {
			return nil, err
		}
		input, err = jsonvalue.Encode(object)
		if err != nil {
			return nil, err
		}
	}
	if flow.Concurrency == nil {
		return input, nil
	}
	r.input = r.Values().MustDecode(input)
	group, err := expression.Text(flow.Concurrency.Key, r.Scope(&Step{}))
	r.Body.Group = key.Digest(r.Flow, group)
	return input, err
}

// Launch stores a new run, and activates its first nodes.
func (r *Run) Launch(input []byte, first []*plan.Node) {
	r.env.state.Create(r.ID, r)
	r.Body.Input = r.Keep(input)
	root := r.Edit(r.allocate(1))
	root.State = record.Active
	r.openFrame(root, first)
	if r.Plan.Variables {
		r.Body.Vars = r.Keep(input)
	}
	if name := r.Plan.InitiatorVariable; name != "" && r.Initiator != "" {
		_ = r.SetVariables(map[string]any{name: r.Initiator}) // a name cannot make an input unencodable
	}
	r.enter()
}

func (r *Run) setStatus(next wire.Status) {
	r.Touch()
	if r.Status != next {
		r.Ask(intent.Relist{From: r.Status, To: next})
	}
	r.Status = next
}

// IsOver reports whether the run has ended in a way that a retry does not undo.
func (r *Run) IsOver() bool { return r.Status == wire.Completed || r.Status == wire.Cancelled }

// enter lets a new or reopened run proceed, once it has any slot that it needs.
func (r *Run) enter() {
	if r.Plan.Concurrency == nil || r.Body.Group == "" {
		r.Proceed()
		return
	}
	if r.Body.Reopened {
		r.Queue()
	}
	r.Ask(intent.TakeSlot{})
}

// Queue makes the run wait for its slot.
func (r *Run) Queue() { r.setStatus(wire.Queued) }

// Proceed lets a run that has its slot go on.
func (r *Run) Proceed() {
	event := "started"
	if r.Body.Reopened {
		event = "reopened"
	} else if r.Status != "" {
		r.Note("run.running", "", "")
	}
	r.setStatus(wire.Running)
	if r.Body.Closing == "" {
		r.startDeadline()
	}
	r.Announce(wire.Lifecycle{Event: event})
}

// Reopen makes an ended run open again.
func (r *Run) Reopen() {
	if !r.Status.Ended() {
		return
	}
	r.AddNote(&record.Note{Time: r.Ended, Type: "run." + string(r.Status), Detail: r.Error})
	r.Ended = 0
	r.Pieces, r.Files = nil, nil
	r.Body.Output = nil
	r.Body.Reopened = true
	r.newBranch()
	if r.Body.Closing == "" {
		r.Error, r.Body.Code = "", ""
	}
	r.enter()
}

// CanAdvance reports whether the run has anything to do without waiting.
func (r *Run) CanAdvance() bool {
	return r.Status == wire.Running && r.Body.Yielded == 0 && (r.HasReadySteps() || r.Peek(0).Frame.Open == 0)
}

// HasReadySteps reports whether the agenda has any.
func (r *Run) HasReadySteps() bool { return len(r.Body.Agenda) > 0 }

// Advance begins the next ready step, or with none open, ends the run.
func (r *Run) Advance() {
	body := r.Body
	switch {
	case !r.HasReadySteps():
		r.conclude()
	case body.Steps > maxSteps && body.Closing == "":
		r.Abort(wire.Failed, fmt.Sprintf("the run has passed the limit of %d node activations; does a loop never end?", maxSteps))
	default:
		s := r.Edit(body.Agenda[0])
		body.Agenda = record.Trimmed(body.Agenda[1:])
		if s.State == record.Ready {
			r.Begin(s)
		}
	}
}

// Abort stops all that is open. The run ends once what it did has been undone.
func (r *Run) Abort(status wire.Status, reason string) {
	body, state := r.Body, record.Interrupted
	if status == wire.Cancelled {
		state = record.Cancelled
	}
	r.AbandonAll(r.Edit(0), state)
	r.newBranch()
	r.form.Aborted(r, "the run is "+string(status))
	r.Error = reason
	body.Closing = status
	body.Undoing, body.Redo, body.Agenda = 0, false, nil
	r.SetDeadline(0)
	switch {
	case !r.undoRun():
		r.finish(status)
	case r.Status == wire.Paused:
		r.setStatus(wire.Running)
	default:
		r.Reopen()
	}
}

// Crash fails a run in which the rules have gone wrong, whatever state its steps are in.
func (r *Run) Crash(reason string) {
	r.Error = reason
	r.Body.Agenda = nil
	r.finish(wire.Failed)
}

// conclude decides what follows when no step is open.
func (r *Run) conclude() {
	root, body := r.Edit(0), r.Body
	if body.Closing == "" {
		r.Error = r.workOutOutput(root)
		if r.Error == "" {
			r.finish(wire.Completed)
			return
		}
		body.Closing = wire.Failed
		r.SetDeadline(0)
		if r.undoRun() {
			return
		}
	}
	switch {
	case r.UndoFailed():
		body.Redo = false
		r.finish(wire.Failed)
	case body.Redo:
		r.Retry()
	case body.Closing == wire.Cancelled:
		r.AbandonAll(root, record.Cancelled)
		r.finish(wire.Cancelled)
	default:
		r.finish(wire.Failed)
	}
}

// workOutOutput gives the run its output, or says why it has none.
func (r *Run) workOutOutput(root *Step) (failure string) {
	if failure := r.frameFailure(root); failure != "" {
		return failure
	}
	if r.Plan.Output == nil {
		r.Body.Output = r.Keep(r.VariablesJSON())
		return ""
	}
	output, err := expression.JSON(r.Plan.Output, r.Scope(root))
	if err != nil {
		return "output: " + err.Error()
	}
	r.Body.Output = r.Keep(output)
	return ""
}

func (r *Run) finish(status wire.Status) {
	body := r.Body
	r.setStatus(status)
	r.Ended = r.Stamp()
	r.SetDeadline(0)
	r.moveTimer(&body.Sweep, 0, timer.Sweep, 0)
	r.moveTimer(&body.Yielded, 0, timer.Resume, 0)
	if r.IsOver() {
		body.Signals = nil
	}
	r.Ask(intent.End{Status: status, At: r.Ended})
	event := wire.Lifecycle{Event: string(status), Error: r.Failure()}
	if output := r.JSON(body.Output); len(output) <= maxAnnouncedOutput {
		event.Output = output
	}
	r.Announce(event)
	r.tellParent()
	if body.Group != "" {
		r.Ask(intent.LeaveSlot{})
	}
}

// Failure is the run's error, with that of a compensation that failed too.
func (r *Run) Failure() string {
	if r.Body == nil || r.Status != wire.Failed || r.Body.Undoing == 0 || !r.UndoFailed() {
		return r.Error
	}
	return cmp.Or(r.Error, "cancelled") + "; then " + FailureOf(r.Peek(r.Body.Undoing)).Error
}
