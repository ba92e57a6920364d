package run

import (
	"fmt"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A run's variables are stored as one object. Small changes to a large one are kept apart, as the root's
// locals, so that the instances that go through a long collection do not each write it again.
const maxAmendments = 16 << 10

func (r *Run) amendments() record.Value { return Locals(r.Peek(0)) }

// Variables returns the run's variables, or nil if it has none.
func (r *Run) Variables() map[string]any {
	r.chargeDecoding(r.Body.Vars)
	r.chargeDecoding(r.amendments())
	if r.vars == nil {
		r.vars = r.Object(r.Body.Vars)
		if r.amendments() != nil {
			r.vars = jsonvalue.Merged(r.Object(r.Body.Vars), r.Object(r.amendments()))
		}
	}
	return r.vars.(map[string]any)
}

// VariablesJSON is Variables, encoded.
func (r *Run) VariablesJSON() []byte {
	if r.Body.Vars == nil || r.amendments() == nil {
		return r.JSON(r.Body.Vars)
	}
	return protocol.MustMarshal(r.Variables())
}

// SetVariables changes some of the run's variables.
func (r *Run) SetVariables(changes map[string]any) error {
	if len(changes) == 0 {
		return nil
	}
	// Decoded anew, they are what a scheduler with an empty cache would see.
	defer func() { r.vars = nil }()
	if large := r.blob(r.Body.Vars); large != nil {
		data, err := jsonvalue.Encode(jsonvalue.Merged(r.Object(r.amendments()), changes))
		if err == nil && len(data) < min(len(large.Data)/4, maxAmendments) {
			r.amend(data)
			return nil
		}
	}
	data, err := jsonvalue.Encode(jsonvalue.Merged(r.Variables(), changes))
	if err != nil {
		return fmt.Errorf("the run's variables: %w", err)
	}
	if r.amendments() != nil {
		r.amend(nil)
	}
	r.Body.Vars = r.overwrite(r.Body.Vars, data)
	return nil
}

func (r *Run) amend(data []byte) { locals.Edit(r.Edit(0)).Values = r.overwrite(r.amendments(), data) }

// Locals returns a scope's own variables.
func Locals(scope *Step) record.Value { return locals.Of(scope).Values }

// SetLocals replaces a scope's own variables.
func (r *Run) SetLocals(scope *Step, data []byte) {
	locals.Edit(scope).Values = r.keepAgain(Locals(scope), data)
}
