// Package form lists the forms. Each has a folder here, and implements run.Form.
package form

import (
	"fmt"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/form/dag"
	"github.com/braidflow/braid/scheduler/internal/form/machine"
	"github.com/braidflow/braid/scheduler/internal/form/process"
	"github.com/braidflow/braid/scheduler/internal/run"
)

var forms = map[plan.Form]run.Form{
	plan.DAG:          dag.Form{},
	plan.StateMachine: machine.Form{},
	plan.BPMN:         process.Form{},
}

// Of returns the rules of a plan that has passed Check.
func Of(flow *plan.Flow) run.Form { return forms[flow.Form] }

// Check refuses a plan whose form this release does not have.
func Check(flow *plan.Flow) error {
	if Of(flow) == nil {
		return fmt.Errorf("this release does not know the form %.40q", flow.Form)
	}
	return nil
}

// CheckSame refuses to move a run to a version of another form.
func CheckSame(from *plan.Flow, m *run.Mapping) *wire.Error {
	if m.To.Form != from.Form {
		return wire.Errorf(wire.Conflict, "version %d is a %s, and the run's is a %s", m.Version, m.To.Form, from.Form)
	}
	return nil
}
