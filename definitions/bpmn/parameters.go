package bpmn

import (
	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
)

// readParameters reads Camunda's inputOutput. Inputs are variables of the activity alone, and outputs are set when it ends.
func (c *compiler) readParameters(sh *shape) {
	holder := sh.extension("inputOutput")
	if holder == nil {
		return
	}
	node := sh.node
	inputs, outputs := c.parameterList(holder.all("inputParameter")), c.parameterList(holder.all("outputParameter"))
	result := node.Result
	if node.Kind == definitions.Scope {
		own := node.With
		node.With = expression.Func(func(scope expression.Scope) (any, error) {
			values, _ := expression.Render(own, scope, nil, nil) // constants
			return inputs.eval(scope, asObject(values))
		})
		node.Result = expression.Func(func(scope expression.Scope) (any, error) {
			return outputs.eval(seeing{scope, merged(variablesOf(scope), asObject(scope.Value("output")))}, nil)
		})
		return
	}
	node.With, node.Ref = inputs.before(node.With), inputs.before(node.Ref)
	node.Result = inputs.before(expression.Func(func(scope expression.Scope) (_ any, err error) {
		changes := scope.Value("output")
		if result != nil {
			if changes, err = result.Eval(scope); err != nil {
				return nil, err
			}
		}
		lasting := merged(asObject(changes))
		for _, input := range inputs {
			delete(lasting, input.Key)
		}
		named, err := outputs.eval(seeing{scope, merged(variablesOf(scope), asObject(changes))}, nil)
		return merged(lasting, named), err
	}))
}

type parameters expression.Object

// eval adds the parameters to some values. Each sees those before it.
func (p parameters) eval(scope expression.Scope, values map[string]any) (map[string]any, error) {
	vars, values := merged(variablesOf(scope), values), merged(values)
	for _, parameter := range p {
		value, err := parameter.Value.Eval(seeing{scope, vars})
		if err != nil {
			return nil, err
		}
		vars[parameter.Key], values[parameter.Key] = value, value
	}
	return values, nil
}

// before lets an expression see the parameters as variables.
func (p parameters) before(e expression.Expr) expression.Expr {
	if _, constant := e.(expression.Constant); e == nil || constant || len(p) == 0 {
		return e
	}
	return expression.Func(func(scope expression.Scope) (any, error) {
		values, err := p.eval(scope, nil)
		if err != nil {
			return nil, err
		}
		return e.Eval(seeing{scope, merged(variablesOf(scope), values)})
	})
}

func (c *compiler) parameterList(elements []*element) (list parameters) {
	for _, e := range elements {
		list = append(list, expression.Member{Key: e.attr("name", "key"), Value: c.parameter(e)})
	}
	return list
}

func (c *compiler) parameter(e *element) expression.Expr {
	switch e.name {
	case "list":
		list := expression.Array{}
		for _, item := range e.all("value", "list", "map") {
			list = append(list, c.parameter(item))
		}
		return list
	case "map":
		return expression.Object(c.parameterList(e.all("entry")))
	}
	if inner := e.child("list", "map"); inner != nil {
		return c.parameter(inner)
	}
	if e.text == "" {
		return expression.Constant{}
	}
	return c.template(e, e.text)
}
