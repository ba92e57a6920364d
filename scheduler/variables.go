package scheduler

import (
	"fmt"
	"maps"
	"slices"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A step sees the run's variables, behind those of the scopes and items that it is in.

// A layer is the variables that one scope or item holds.
type layer struct {
	holder *step
	vars   map[string]any
	isItem bool
}

// layers lists what hides the run's variables from a step, innermost first.
func (r *run) layers(s *step) (layers []layer) {
	for at := s; at.Index != 0 && r.flow.Form == definitions.BPMN; at = r.peek(at.Scope) {
		if locals := at.More().Locals; locals != nil && at != s {
			vars, _ := r.decoded(locals).(map[string]any)
			layers = append(layers, layer{holder: at, vars: vars})
		}
		if at = r.scope(at).subject(); at.Has(record.Item) {
			layers = append(layers, layer{at, r.itemVariables(at), true})
		}
	}
	return layers
}

func (r *run) itemVariables(item *step) map[string]any {
	list := r.peek(item.Scope)
	foreach, counts := r.node(list).Foreach, itemCounts(list.Frame)
	vars := map[string]any{"nrOfInstances": counts["total"], "nrOfCompletedInstances": counts["done"], "nrOfActiveInstances": counts["active"]}
	// A migration may have taken the foreach away from an activation that has ended.
	if foreach != nil {
		if vars[foreach.Counter] = *r.itemIndex(item); foreach.Element != "" {
			vars[foreach.Element] = r.decoded(item.More().Element)
		}
	}
	return vars
}

func (r *run) visibleVariables(s *step) map[string]any {
	layers, initiator := r.layers(s), r.flow.InitiatorVariable
	if layers == nil && initiator == "" && r.variables() != nil {
		return r.variables()
	}
	vars := map[string]any{}
	if initiator != "" {
		vars[initiator] = nil // unless someone is known to have started the run
	}
	maps.Copy(vars, r.variables())
	for _, each := range slices.Backward(layers) {
		maps.Copy(vars, each.vars)
	}
	return vars
}

// absorb takes a step's output into the variables.
func (r *run) absorb(s *step, node *definitions.Node) (err error) {
	output := r.decoded(s.Output)
	if node.Kind == definitions.Scope && output == nil && node.Result != nil {
		output = r.decoded(s.More().Locals)
	}
	if node.Result != nil {
		if output, err = node.Result.Eval(scope{r, s, map[string]any{"output": output}}); err != nil {
			return err
		}
	} else if node.Kind == definitions.Catch {
		return nil
	}
	return r.takeIn(s, node, output)
}

// absorbAs is absorb for a step that ends, whose output may stand for an error. What an operator gives for a skipped node is the variables themselves.
func (r *run) absorbAs(s *step, node *definitions.Node, state record.State) error {
	if state == record.Bypassed {
		return r.takeIn(s, node, r.decoded(s.Output))
	}
	if err := r.absorb(s, node); err != nil || node.Classify == nil {
		return err
	}
	if code := node.Classify(r.decoded(s.Output)); code != "" {
		return thrown(code)
	}
	return nil
}

func (r *run) takeIn(s *step, node *definitions.Node, output any) error {
	changes, _ := output.(map[string]any)
	if len(changes) == 0 {
		return nil
	}
	if changes = maps.Clone(changes); node.Steers {
		delete(changes, "trigger")
	}
	for _, each := range r.layers(s) {
		if err := r.setLocals(each, changes); err != nil {
			return fmt.Errorf("the variables of %q: %w", r.node(each.holder).ID, err)
		}
	}
	return r.setVariables(changes)
}

// setLocals takes out of changes what a layer holds. An item's counters cannot be set.
func (r *run) setLocals(l layer, changes map[string]any) error {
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
	rare := r.at(l.holder.Index).Edit()
	stored, value := &rare.Locals, any(vars)
	if foreach := r.node(l.holder).Foreach; l.isItem && foreach != nil {
		stored, value = &rare.Element, vars[foreach.Element]
	}
	data, err := encode(value)
	if err == nil {
		*stored = r.keepAgain(*stored, data)
	}
	return err
}
