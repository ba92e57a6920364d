package process

import (
	"fmt"
	"maps"
	"slices"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// A step sees the run's variables, behind those of the scopes and items that it is in.

// A layer is the variables that one scope or item holds.
type layer struct {
	holder *run.Step
	vars   map[string]any
	isItem bool
}

// layersOf lists what hides the run's variables from a step, innermost first.
func layersOf(r *run.Run, s *run.Step) (layers []layer) {
	for at := s; at.Index != 0; at = r.Peek(at.Scope) {
		if locals := run.Locals(at); locals != nil && at != s {
			layers = append(layers, layer{holder: at, vars: r.Object(locals)})
		}
		at = r.Subject(at)
		if at.Has(record.Item) {
			layers = append(layers, layer{holder: at, vars: itemVariables(r, at), isItem: true})
		}
	}
	return layers
}

func itemVariables(r *run.Run, item *run.Step) map[string]any {
	list := r.Peek(item.Scope)
	vars := map[string]any{
		"nrOfInstances":          list.Frame.Total,
		"nrOfCompletedInstances": list.Frame.Done(),
		"nrOfActiveInstances":    list.Frame.Open,
	}
	// A migration may have taken the foreach away from an activation that has ended.
	foreach := r.Node(list).Foreach
	if foreach == nil {
		return vars
	}
	vars[foreach.Counter] = *r.ItemIndex(item)
	if foreach.Element != "" {
		vars[foreach.Element] = r.Decoded(run.ItemOf(item).Element)
	}
	return vars
}

func visibleVariables(r *run.Run, s *run.Step) map[string]any {
	layers, initiator := layersOf(r, s), r.Plan.InitiatorVariable
	if layers == nil && initiator == "" {
		return r.Variables()
	}
	vars := map[string]any{}
	if initiator != "" {
		vars[initiator] = nil // unless someone is known to have started the run
	}
	maps.Copy(vars, r.Variables())
	for _, each := range slices.Backward(layers) {
		maps.Copy(vars, each.vars)
	}
	return vars
}

func (Form) Absorb(r *run.Run, s *run.Step) error { return absorb(r, s) }

func absorb(r *run.Run, s *run.Step) error {
	node, output := r.Node(s), r.Decoded(s.Output)
	switch {
	case node.Result == nil && node.Kind == plan.Catch:
		return nil
	case node.Result == nil:
		return assign(r, s, output)
	case node.Kind == plan.Scope && output == nil:
		output = r.Decoded(run.Locals(s))
	}
	changes, err := evalOutput(r, s, node.Result, output)
	if err != nil {
		return err
	}
	return assign(r, s, changes)
}

func evalOutput(r *run.Run, s *run.Step, e *plan.Expr, output any) (any, error) {
	return expression.Eval(e, language.With(r.Scope(s), "output", output))
}

// absorbAs is absorb for a step that ends, whose output may stand for an error.
func absorbAs(r *run.Run, s *run.Step, state record.State) error {
	// What an operator gives for a skipped node is the variables themselves.
	if state == record.Bypassed {
		return assign(r, s, r.Decoded(s.Output))
	}
	errorCode := r.Node(s).ErrorCode
	if err := absorb(r, s); err != nil || errorCode == nil {
		return err
	}
	result, err := evalOutput(r, s, errorCode, r.Decoded(s.Output))
	if code, _ := result.(string); code != "" {
		return run.Thrown(code)
	}
	return err
}

// assign sets each member of an object in the innermost layer that has its name, or else in the run.
func assign(r *run.Run, s *run.Step, object any) error {
	changes, _ := object.(map[string]any)
	if len(changes) == 0 {
		return nil
	}
	changes = maps.Clone(changes)
	for _, each := range layersOf(r, s) {
		if err := each.take(r, changes); err != nil {
			return fmt.Errorf("the variables of %q: %w", r.Node(each.holder).ID, err)
		}
	}
	return r.SetVariables(changes)
}

// take moves into a layer the changes to what it holds. An item's counters cannot be set.
func (l layer) take(r *run.Run, changes map[string]any) error {
	vars, before := maps.Clone(l.vars), len(changes)
	for name := range vars {
		if value, ok := changes[name]; ok {
			vars[name] = value
			delete(changes, name)
		}
	}
	if len(changes) == before {
		return nil
	}
	value, set := any(vars), r.SetLocals
	if foreach := r.Node(l.holder).Foreach; l.isItem && foreach != nil {
		value, set = vars[foreach.Element], r.SetElement
	}
	data, err := jsonvalue.Compact(value)
	if err == nil {
		set(r.Edit(l.holder.Index), data)
	}
	return err
}
