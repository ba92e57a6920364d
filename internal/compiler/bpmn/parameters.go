package bpmn

import (
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
)

// readParameters reads Camunda's inputOutput. Inputs are variables of the activity alone, and outputs are set when it ends.
func (c *compiler) readParameters(sh *shape) {
	holder := sh.extension("inputOutput")
	if holder == nil {
		return
	}
	node := sh.node
	inputs := c.parameterList(holder.all("inputParameter"))
	outputs := c.parameterList(holder.all("outputParameter"))
	if node.Kind == plan.Scope {
		node.With = call("scopeInputs", args{"data": node.With, "inputs": inputs})
		node.Result = call("scopeResult", args{"outputs": outputs})
		return
	}
	var locals []string
	for _, input := range inputs.Args {
		locals = append(locals, input.Name)
	}
	result := call("activityResult", args{"result": node.Result, "locals": texts(locals), "outputs": outputs})
	node.With = withInputs(inputs, node.With)
	node.Ref = withInputs(inputs, node.Ref)
	node.Result = withInputs(inputs, result)
}

// withInputs lets an expression see the inputs as variables.
func withInputs(inputs, body *plan.Expr) *plan.Expr {
	if body == nil || body.Fixed() || len(inputs.Args) == 0 {
		return body
	}
	return call("withInputs", args{"inputs": inputs, "body": body})
}

func (c *compiler) parameterList(elements []*element) *plan.Expr {
	list := plan.ObjectOf()
	for _, e := range elements {
		list.Args = append(list.Args, plan.Arg{Name: e.attr("name", "key"), Expr: c.parameter(e)})
	}
	return list
}

func (c *compiler) parameter(e *element) *plan.Expr {
	switch e.name {
	case "list":
		var list []*plan.Expr
		for _, item := range e.all("value", "list", "map") {
			list = append(list, c.parameter(item))
		}
		return plan.ArrayOf(list...)
	case "map":
		return c.parameterList(e.all("entry"))
	}
	if inner := e.child("list", "map"); inner != nil {
		return c.parameter(inner)
	}
	if e.text == "" {
		return expression.Constant(nil)
	}
	return c.template(e, e.text)
}
