package bpmn

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	functions "github.com/braidflow/braid/internal/expression/bpmn"
	"github.com/braidflow/braid/internal/expression/juel"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// What a file says with elements becomes calls of the BPMN language's functions.
type args = functions.Args

var call = functions.Call

func texts(list []string) *plan.Expr {
	array := plan.ArrayOf()
	for _, text := range list {
		array.Args = append(array.Args, plan.Arg{Expr: plan.Literal(text)})
	}
	return array
}

func hasExpression(text string) bool {
	return strings.Contains(text, "${") || strings.Contains(text, "#{")
}

func (c *compiler) parseTemplate(at *element, text string, secrets bool) *plan.Expr {
	template, err := juel.Template(text, secrets)
	c.check(at, err)
	return cmp.Or(template, &plan.Expr{Op: plan.Template})
}

func (c *compiler) template(at *element, text string) *plan.Expr {
	return c.parseTemplate(at, text, false).Simplified()
}

func (c *compiler) condition(at *element) *plan.Expr {
	if at.content() == "" {
		return nil
	}
	condition, err := juel.Condition(at.text)
	c.check(at, err)
	return condition
}

// A mapping gives the variables that go from one place to another.
type mapping struct {
	all     bool
	members []plan.Arg
}

func (sh *shape) variables() *plan.Expr { return mapping{all: true}.ofVariables(sh.collections) }

func (m mapping) ofVariables(collections []string) *plan.Expr {
	return call("mapVariables", args{
		"all":         expression.Constant(m.all),
		"members":     plan.ObjectOf(m.members...),
		"collections": texts(collections),
	})
}

func (m mapping) ofOutput() *plan.Expr {
	return call("mapOutput", args{"all": expression.Constant(m.all), "members": plan.ObjectOf(m.members...)})
}

// readMappings reads the "in" or "out" elements of a call or a signal.
func (c *compiler) readMappings(elements []*element, all bool) mapping {
	m := mapping{all: all}
	for _, e := range elements {
		source := e.attr("source")
		computed := e.attr("sourceExpression")
		target := e.attr("target")
		switch key := e.attr("businessKey"); {
		case isTrue(e.attr("local")):
			c.fault(e, "a mapping cannot be local; name each variable in a source and a target")
		case e.attr("variables") == "all":
			m.all = true
		case key != "":
			m.members = append(m.members, plan.Arg{Name: "businessKey", Expr: c.template(e, key)})
		case target == "" || source == "" && computed == "" || hasExpression(target):
			c.fault(e, "a mapping needs a source or sourceExpression, and a variable's name as its target")
		case computed != "" || hasExpression(source):
			m.members = append(m.members, plan.Arg{Name: target, Expr: c.template(e, cmp.Or(computed, source))})
		default:
			m.members = append(m.members, plan.Arg{Name: target, Expr: call("variable", args{"name": plan.Literal(source)})})
		}
	}
	return m
}

// readDataObjects returns the values that a process or sub-process begins with.
func (c *compiler) readDataObjects(container *element) map[string]any {
	values := map[string]any{}
	for _, object := range container.all("dataObject") {
		name := cmp.Or(object.attr("name"), object.attr("id"))
		declared := fieldTypes[localID(object.attr("itemSubjectRef"))]
		given := object.extension("value")
		if given == nil {
			// One with no type either is only a drawing.
			if declared != "" {
				values[name] = nil
			}
			continue
		}
		fieldType := cmp.Or(declared, "string")
		value, ok := jsonvalue.Reader(c.edition).Convert(given.text, fieldType)
		if fieldType == "object" {
			decoded, err := jsonvalue.Reader(c.edition).Decode([]byte(given.text))
			value = decoded
			ok = err == nil
		}
		if given.text == "" && fieldType != "string" {
			value, ok = nil, true
		}
		values[name] = value
		if !ok {
			c.fault(given, "%.80q is not of the type %s", given.text, fieldType)
		}
	}
	return values
}

func (c *compiler) readDefaults(process *element) {
	values := c.readDataObjects(process)
	for i := range c.flow.Inputs {
		field := &c.flow.Inputs[i]
		if field.Default == nil {
			field.Default = jsonvalue.DefaultOf(values[field.Name])
		}
		delete(values, field.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		c.flow.Inputs = append(c.flow.Inputs, plan.Field{Name: name, Default: jsonvalue.DefaultOf(values[name])})
	}
}
