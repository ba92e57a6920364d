// Package process is the form of BPMN: tokens travel only down the edges that are taken, edges may cycle, and scopes nest.
package process

import (
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// Form is the rules of a BPMN process.
type Form struct{ run.BaseForm }

var kinds = run.Kinds{
	plan.Scope:     {Perform: openScope},
	plan.Race:      {Perform: func(*run.Run, *run.Step) error { return nil }, Explain: explainRace},
	plan.Throw:     {Perform: throw},
	plan.Terminate: {Perform: terminate},
	plan.Undo:      {Perform: undo},
}

func (Form) Kinds() run.Kinds { return kinds }

func explainRace(*run.Run, *run.Step) wire.Wait {
	return run.Because("event", "waits for the first of its events")
}

func (Form) Value(r *run.Run, s *run.Step, name string) any {
	switch name {
	case "vars":
		return visibleVariables(r, s)
	case "fired":
		return attachments.Of(s).Fired
	}
	return nil
}

// PassOver lets the token go on.
func (Form) PassOver(r *run.Run, s *run.Step) { r.Bypass(s, nil) }

func (Form) Begin(r *run.Run, s *run.Step) { attachBoundaries(r, s) }

func (Form) Revived(r *run.Run, s *run.Step, _ record.State) {
	if s.Frame != nil {
		attachBoundaries(r, s)
	}
}

func (Form) Accept(r *run.Run, s *run.Step, state record.State) ([]*plan.Edge, error) {
	if !s.IsList() {
		if err := absorbAs(r, s, state); err != nil {
			return nil, err
		}
	}
	return r.OpenWays(s)
}

func (Form) Closed(r *run.Run, s *run.Step) { detachBoundaries(r, s) }

func (Form) Ended(r *run.Run, s *run.Step, _ record.State, ways []*plan.Edge) {
	if isBoundary(s) && s.State != record.Failed {
		boundaryFired(r, s)
	}
	scope := r.Edit(s.Scope)
	for _, edge := range ways {
		if edge.From.EventStart {
			eventStartFired(r, scope, edge.From)
		}
		sendToken(r, scope, edge)
	}
}

func (Form) Review(r *run.Run, scope *run.Step) {
	fireInclusiveJoins(r, scope)
	dismissEventStarts(r, scope)
}

func (Form) Auxiliary(_ *run.Run, s *run.Step) bool { return isBoundary(s) }
