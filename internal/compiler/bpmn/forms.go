package bpmn

import (
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/expression/juel"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// fieldTypes maps the types of form properties and data objects to Braid's. A field of any other takes any value.
var fieldTypes = map[string]string{
	"string": "string", "enum": "string", "date": "string", "datetime": "string", "boolean": "boolean",
	"int": "integer", "integer": "integer", "long": "integer", "double": "number", "json": "object",
}

// A form is the form properties of a user task or a start event.
type form struct {
	fields []plan.Field
	// renames and defaults are for the fields whose variable has another name, or whose default is an expression.
	renames, defaults []plan.Arg
	readOnly          []string
}

func (c *compiler) readForm(e *element) *form {
	properties := append(e.extensions("formProperty"), e.extension("formData").all("formField")...)
	if properties == nil {
		return nil
	}
	f := &form{}
	for _, property := range properties {
		c.readField(f, property)
	}
	return f
}

func (c *compiler) readField(f *form, property *element) {
	field := plan.Field{
		Name:        property.attr("id"),
		Type:        fieldTypes[property.attr("type")],
		Description: property.attr("name", "label"),
		Required:    isTrue(property.attr("required")),
	}
	readOnly := isFalse(property.attr("writable"))
	for _, constraint := range property.child("validation").all("constraint") {
		switch name := constraint.attr("name"); name {
		case "required":
			field.Required = true
		case "readonly":
			readOnly = true
		default:
			c.fault(constraint, "the constraint %.40q is not supported; check the value at a gateway", name)
		}
	}
	if readOnly {
		f.readOnly = append(f.readOnly, field.Name)
		return
	}
	for _, option := range property.all("value") {
		field.Enum = append(field.Enum, jsonvalue.Exact(option.attr("id")))
	}
	if property.attr("type") != "enum" {
		field.Enum = nil
	}
	variable := property.attr("variable")
	if bound := property.attr("expression"); bound != "" && variable == "" {
		var ok bool
		variable, ok = juel.Name(bound)
		if !ok {
			c.fault(property, "a form property can set a variable, but not %.80q", bound)
		}
	}
	if variable != "" && variable != field.Name {
		f.renames = append(f.renames, plan.Arg{Name: field.Name, Expr: plan.Literal(variable)})
	}
	if preset := property.attr("default", "defaultValue"); hasExpression(preset) {
		field.Required = false
		f.defaults = append(f.defaults, plan.Arg{Name: field.Name, Expr: c.template(property, preset)})
	} else if preset != "" {
		value, err := jsonvalue.Reader(c.edition).ConvertField(field, preset)
		field.Default = jsonvalue.DefaultOf(value)
		c.check(property, err)
	}
	f.fields = append(f.fields, field)
}

// result turns what was submitted into variables. What a start event's form took in is among them already.
func (f *form) result(atStart bool) *plan.Expr {
	if f.renames == nil && f.defaults == nil && f.readOnly == nil {
		return nil
	}
	return call("formResult", args{
		"atStart":  expression.Constant(atStart),
		"defaults": plan.ObjectOf(f.defaults...),
		"readOnly": texts(f.readOnly),
		"renames":  plan.ObjectOf(f.renames...),
	})
}
