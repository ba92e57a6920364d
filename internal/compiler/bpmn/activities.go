package bpmn

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/names"
)

func (c *compiler) readActivity(sh *shape) {
	node := c.add(sh.element, sh.node)
	for _, quantity := range []string{"startQuantity", "completionQuantity"} {
		if count, _ := strconv.Atoi(sh.attr(quantity)); count > 1 {
			c.fault(sh.element, "a %s above 1 is not supported", quantity)
		}
	}
	c.readLoop(sh)
	switch sh.name {
	case "userTask":
		c.readUserTask(sh)
	case "receiveTask":
		node.Kind = plan.Wait
		node.Listen = listenFor(c.nameOf(sh, "message", sh.element), plan.ToOne)
		if isTrue(sh.attr("instantiate")) {
			c.fault(sh.element, "a receive task cannot start a process; use a message start event")
		}
	case "serviceTask", "sendTask", "businessRuleTask":
		c.readServiceTask(sh)
	case "scriptTask":
		c.readScript(sh)
	case "callActivity":
		c.readCall(sh)
	case "subProcess":
		node.Kind = plan.Scope
		node.OnEvent = isTrue(sh.attr("triggeredByEvent"))
		if values := c.readDataObjects(sh.element); len(values) > 0 {
			node.With = expression.Constant(values)
		}
		node.Starts = c.readScope(sh.element, &scope{outer: sh.in, node: node, collections: sh.collections})
		if node.OnEvent && (node.In == nil && node.Undoes == nil || node.Foreach != nil || sh.outer != node) {
			c.fault(sh.element, "an event sub-process needs a start event with a trigger, and cannot loop")
		}
	}
	c.readParameters(sh)
	c.readRetry(sh)
	if strings.HasSuffix(sh.name, "Task") {
		c.readTaskSkip(sh)
	}
}

// readScript accepts a script that is an expression.
func (c *compiler) readScript(sh *shape) {
	script := sh.child("script")
	language := sh.attr("scriptFormat")
	if !strings.EqualFold(language, "juel") || script.content() == "" {
		c.fault(sh.element, "a script in %.40q cannot be run; make it a service task, and register a func for it", language)
		sh.ignore()
		return
	}
	c.readExpression(sh, script, script.text, sh.vendor("resultVariable", "resultVariableName"))
}

func (c *compiler) readCall(sh *shape) {
	node := sh.node
	called := sh.attr("calledElement")
	if !hasExpression(called) {
		called = localID(called)
		global := c.lookUp(called,
			"globalTask", "globalUserTask", "globalManualTask", "globalScriptTask", "globalBusinessRuleTask")
		switch {
		case global != nil:
			c.fault(sh.element, "it calls the %s %q; only a process can be called", global.name, called)
		case called == "":
			c.fault(sh.element, "it names no process in calledElement")
		default:
			c.check(sh.element, names.CheckID(called))
		}
	}
	binding := sh.vendor("calledElementBinding")
	if strings.HasPrefix(binding, "version") || sh.vendor("calledElementType") == "id" {
		c.fault(sh.element, "a call cannot be bound to a version; it starts the live one")
	}
	in := c.readMappings(sh.extensions("in"), isTrue(sh.vendor("inheritVariables")))
	if key := sh.vendor("businessKey"); key != "" || isTrue(sh.vendor("inheritBusinessKey")) {
		businessKey := c.template(sh.element, cmp.Or(key, "${execution.businessKey}"))
		in.members = append(in.members, plan.Arg{Name: "businessKey", Expr: businessKey})
	}
	node.Kind = plan.Child
	node.Ref = c.template(sh.element, called)
	node.With = in.ofVariables(sh.collections)
	node.Relays = true
	node.Result = c.readMappings(sh.extensions("out"), false).ofOutput()
}
