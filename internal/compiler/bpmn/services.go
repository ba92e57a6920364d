package bpmn

import (
	"cmp"
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/expression/juel"
	"github.com/braidflow/braid/internal/names"
)

// unspecified are the values that modellers write when they know of no implementation.
var unspecified = []string{"", "unspecified", "webservice", "other"}

func (c *compiler) readServiceTask(sh *shape) {
	switch implementation := sh.attr("implementation"); {
	case c.readImplementation(sh, sh.element):
	case sh.name == "businessRuleTask":
		c.fault(sh.element,
			"decisions and rules cannot be run; call a flow with a decide node, or name a func in delegateExpression")
		sh.ignore()
	case !slices.Contains(unspecified, strings.ToLower(strings.TrimPrefix(implementation, "##"))):
		c.fault(sh.element, "the implementation %.80q is not supported", implementation)
	case sh.attr("operationRef") != "":
		c.fault(sh.element,
			"a web service operation cannot be called; make it an HTTP task, or name a func in delegateExpression")
	case sh.attr("messageRef") != "":
		c.send(sh, sh.element)
	default:
		// Its work is not passed over: the run waits for a func of the task's id.
		c.dispatch(sh, sh.element, "func", sh.node.ID, nil)
	}
}

// readImplementation reads the attributes that say what a task or a message event runs, and reports whether there are any.
func (c *compiler) readImplementation(sh *shape, holder *element) bool {
	kind := holder.vendor("type")
	class := holder.vendor("class")
	delegate := holder.vendor("delegateExpression")
	computed := holder.vendor("expression")
	result := holder.vendor("resultVariable", "resultVariableName")
	switch {
	case kind == "http":
		c.readHTTP(sh)
		return true
	case kind == "external" || kind == "external-worker":
		topic := holder.vendor("topic")
		isBuiltin := slices.Contains([]string{"func", "http", "mq"}, topic)
		if topic == "" || len(topic) > names.MaxIDLength || hasExpression(topic) || isBuiltin {
			c.fault(holder, "%.80q cannot be a topic; use up to %d bytes of plain text, other than func, http and mq",
				topic, names.MaxIDLength)
		}
		c.dispatch(sh, holder, topic, topic, nil)
	case kind != "":
		c.fault(holder, "the task type %.40q is not supported; name a func in delegateExpression", kind)
		holder.ignore()
	case class != "":
		c.dispatch(sh, holder, "func", class, nil)
	case delegate != "":
		name, ok := juel.Name(delegate)
		if !ok && hasExpression(delegate) {
			c.fault(holder, "the delegateExpression %.80q must be a func's name, like ${sendInvoice}", delegate)
		}
		c.dispatch(sh, holder, "func", cmp.Or(name, delegate), nil)
	case computed != "":
		c.readExpression(sh, holder, computed, result)
		return true
	default:
		return false
	}
	if result != "" {
		sh.node.Result = outputAs(result)
	}
	return true
}

// dispatch makes a task for workers. Its parameters are the variables, its fields and any others.
func (c *compiler) dispatch(sh *shape, holder *element, taskType, ref string, others []plan.Arg) {
	with := mapping{all: true, members: others}
	for _, field := range holder.extensions("field") {
		text, isExpression := fieldText(field)
		value := plan.Literal(text)
		if isExpression {
			value = c.template(field, text)
		}
		with.members = append(with.members, plan.Arg{Name: field.attr("name"), Expr: value})
	}
	node := sh.node
	node.Kind = plan.Task
	node.Type = taskType
	node.Ref = plan.Literal(ref)
	node.With = with.ofVariables(sh.collections)
}

func fieldText(field *element) (text string, isExpression bool) {
	if computed := cmp.Or(field.attr("expression"), field.child("expression").content()); computed != "" {
		return computed, true
	}
	return cmp.Or(field.attr("stringValue"), field.child("string").content()), false
}

// readExpression makes a call on a bean a func, and works out any other expression in place.
func (c *compiler) readExpression(sh *shape, at *element, text, result string) {
	invoked, err := juel.ParseCall(text)
	c.check(at, err)
	switch node := sh.node; {
	case err != nil:
	case invoked != nil && invoked.Bean == "execution" && invoked.Count == 2 &&
		(invoked.Method == "setVariable" || invoked.Method == "setTransientVariable"):
		node.With = call("setVariable", args{"arguments": invoked.Arguments})
	case invoked != nil && invoked.Bean != "execution" && (!invoked.OnData || result == ""):
		c.dispatch(sh, at, "func", invoked.Bean+"."+invoked.Method, []plan.Arg{{Name: "arguments", Expr: invoked.Arguments}})
		if result != "" {
			node.Result = outputAs(result)
		}
	default:
		node.With = c.template(at, text)
		node.Result = outputAs(result)
	}
}

// outputAs keeps a node's whole output in one variable, or with no name, in none.
func outputAs(name string) *plan.Expr {
	if name == "" {
		return expression.Constant(nil)
	}
	return call("outputAs", args{"name": plan.Literal(name)})
}
