package bpmn

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/bpmn/internal/el"
	"github.com/braidflow/braid/definitions/expression"
)

// maxCopiedItems keeps a multi-instance activity's cost linear: a longer collection is not handed to each instance.
const maxCopiedItems = 100

func hasExpression(text string) bool {
	return strings.Contains(text, "${") || strings.Contains(text, "#{")
}

func (c *compiler) parseTemplate(at *element, text string, secrets bool) *expression.Template {
	template, err := el.Template(text, secrets)
	c.check(at, err)
	return cmp.Or(template, &expression.Template{})
}

func (c *compiler) template(at *element, text string) expression.Expr {
	return simplified(c.parseTemplate(at, text, false))
}

func simplified(template *expression.Template) expression.Expr {
	if text, ok := template.Literal(); ok {
		return expression.Constant{Value: text}
	}
	return template
}

func (c *compiler) condition(at *element) expression.Expr {
	if at.content() == "" {
		return nil
	}
	condition, err := el.Condition(at.text)
	c.check(at, err)
	return condition
}

func asObject(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}

func variablesOf(scope expression.Scope) map[string]any { return asObject(scope.Value("vars")) }

func merged(objects ...map[string]any) map[string]any {
	all := map[string]any{}
	for _, object := range objects {
		maps.Copy(all, object)
	}
	return all
}

// seeing is a scope with other variables.
type seeing struct {
	expression.Scope
	vars map[string]any
}

func (s seeing) Value(name string) any {
	if name == "vars" {
		return s.vars
	}
	return s.Scope.Value(name)
}

// A mapping gives the variables that go from one place to another.
type mapping struct {
	all     bool
	members expression.Object
}

func (sh *shape) variables() expression.Expr { return mapping{all: true}.ofVariables(sh.collections) }

func (m mapping) apply(scope expression.Scope, vars map[string]any) (map[string]any, error) {
	named, err := m.members.Eval(seeing{scope, vars})
	if !m.all {
		vars = nil
	}
	return merged(vars, asObject(named)), err
}

func (m mapping) ofVariables(collections []string) expression.Expr {
	return expression.Func(func(scope expression.Scope) (any, error) {
		vars, err := m.apply(scope, variablesOf(scope))
		for _, name := range collections {
			named := slices.ContainsFunc(m.members, func(member expression.Member) bool { return member.Key == name })
			if list, _ := vars[name].([]any); len(list) > maxCopiedItems && !named {
				delete(vars, name)
			}
		}
		return vars, err
	})
}

func (m mapping) ofOutput() expression.Expr {
	return expression.Func(func(scope expression.Scope) (any, error) { return m.apply(scope, asObject(scope.Value("output"))) })
}

// readMappings reads the "in" or "out" elements of a call or a signal.
func (c *compiler) readMappings(elements []*element, all bool) mapping {
	m := mapping{all: all}
	for _, e := range elements {
		source, computed, target := e.attr("source"), e.attr("sourceExpression"), e.attr("target")
		switch key := e.attr("businessKey"); {
		case isTrue(e.attr("local")):
			c.fault(e, "a mapping cannot be local; name each variable in a source and a target")
		case e.attr("variables") == "all":
			m.all = true
		case key != "":
			m.members = append(m.members, expression.Member{Key: "businessKey", Value: c.template(e, key)})
		case target == "" || source == "" && computed == "" || hasExpression(target):
			c.fault(e, "a mapping needs a source or sourceExpression, and a variable's name as its target")
		case computed != "" || hasExpression(source):
			m.members = append(m.members, expression.Member{Key: target, Value: c.template(e, cmp.Or(computed, source))})
		default:
			m.members = append(m.members, expression.Member{Key: target, Value: expression.Func(func(scope expression.Scope) (any, error) {
				return variablesOf(scope)[source], nil
			})})
		}
	}
	return m
}

// readDataObjects returns the values that a process or sub-process begins with, if any.
func (c *compiler) readDataObjects(container *element) expression.Expr {
	values := map[string]any{}
	for _, object := range container.all("dataObject") {
		name, declared := cmp.Or(object.attr("name"), object.attr("id")), fieldTypes[localID(object.attr("itemSubjectRef"))]
		given := object.extension("value")
		if given == nil {
			// One with no type either is only a drawing.
			if declared != "" {
				values[name] = nil
			}
			continue
		}
		fieldType := cmp.Or(declared, "string")
		value, ok := definitions.Convert(given.text, fieldType)
		if fieldType == "object" {
			decoded, err := expression.Decode([]byte(given.text))
			value, ok = decoded, err == nil
		}
		if given.text == "" && fieldType != "string" {
			value, ok = nil, true
		}
		if values[name] = value; !ok {
			c.fault(given, "%.80q is not of the type %s", given.text, fieldType)
		}
	}
	if len(values) == 0 {
		return nil
	}
	return expression.Constant{Value: values}
}

func (c *compiler) readDefaults(process *element) {
	constant, _ := c.readDataObjects(process).(expression.Constant)
	values := asObject(constant.Value)
	for i := range c.flow.Inputs {
		field := &c.flow.Inputs[i]
		if field.Default == nil {
			field.Default = values[field.Name]
		}
		delete(values, field.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		c.flow.Inputs = append(c.flow.Inputs, definitions.Field{Name: name, Default: values[name]})
	}
}
