package bpmn

import "github.com/braidflow/braid/internal/jsonvalue"

// maxCopiedItems keeps a multi-instance activity's cost linear: a longer collection is not handed to each instance.
const maxCopiedItems = 100

func (c call) variable() (any, error) { return c.vars()[fixed[string](c, "name")], nil }

func (c call) initiator() (any, error) { return asObject(c.scope.Value("run"))["initiator"], nil }

// setVariable takes the arguments of execution.setVariable.
func (c call) setVariable() (any, error) {
	result, err := c.value("arguments")
	if err != nil {
		return nil, err
	}
	arguments := result.([]any)
	name, err := jsonvalue.Text(arguments[0])
	return map[string]any{name: arguments[1]}, err
}

// outputAs keeps a node's whole output in one variable.
func (c call) outputAs() (any, error) {
	return map[string]any{fixed[string](c, "name"): c.scope.Value("output")}, nil
}

// errorVariables keeps the code and the message of a caught error under the given names.
func (c call) errorVariables() (any, error) {
	vars := map[string]any{}
	for _, field := range []string{"code", "message"} {
		if name := fixed[string](c, field); name != "" {
			vars[name] = c.output()[field]
		}
	}
	return vars, nil
}

// mapped gives the members, evaluated on some variables, and with all, those variables too.
func (c call) mapped(vars map[string]any) (map[string]any, error) {
	named, err := c.seeing(vars).value("members")
	if !fixed[bool](c, "all") {
		vars = nil
	}
	return jsonvalue.Merged(vars, asObject(named)), err
}

func (c call) mapOutput() (any, error) { return c.mapped(c.output()) }

// mapVariables leaves out the long collections that the activities around it go through, unless it names them.
func (c call) mapVariables() (any, error) {
	vars, err := c.mapped(c.vars())
	for _, collection := range c.members("collections") {
		name := collection.Expr.Text
		list, _ := vars[name].([]any)
		if len(list) > maxCopiedItems && c.Arg("members").Arg(name) == nil {
			delete(vars, name)
		}
	}
	return vars, err
}

// parameters adds Camunda's inputs or outputs to some values. Each sees those before it.
func (c call) parameters(name string, values map[string]any) (map[string]any, error) {
	vars := jsonvalue.Merged(c.vars(), values)
	values = jsonvalue.Merged(values)
	for _, parameter := range c.members(name) {
		result, err := c.seeing(vars).eval(parameter.Expr)
		if err != nil {
			return nil, err
		}
		vars[parameter.Name] = result
		values[parameter.Name] = result
	}
	return values, nil
}

// withInputs lets the body see the inputs as variables.
func (c call) withInputs() (any, error) {
	inputs, err := c.parameters("inputs", nil)
	if err != nil {
		return nil, err
	}
	return c.seeing(jsonvalue.Merged(c.vars(), inputs)).value("body")
}

// activityResult gives what an activity has set, less its local variables, and then its outputs.
func (c call) activityResult() (any, error) {
	changes := c.output()
	if c.Arg("result") != nil {
		result, err := c.value("result")
		if err != nil {
			return nil, err
		}
		changes = asObject(result)
	}
	lasting := jsonvalue.Merged(changes)
	for _, local := range c.members("locals") {
		delete(lasting, local.Expr.Text)
	}
	outputs, err := c.seeing(jsonvalue.Merged(c.vars(), changes)).parameters("outputs", nil)
	return jsonvalue.Merged(lasting, outputs), err
}

// scopeInputs gives a sub-process its data objects and its inputs.
func (c call) scopeInputs() (any, error) {
	return c.parameters("inputs", fixed[map[string]any](c, "data"))
}

func (c call) scopeResult() (any, error) {
	return c.seeing(jsonvalue.Merged(c.vars(), c.output())).parameters("outputs", nil)
}
