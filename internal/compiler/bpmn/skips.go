package bpmn

import (
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression/juel"
)

func (c *compiler) skipExpression(e *element) *plan.Expr {
	text := e.vendor("skipExpression")
	if text == "" {
		return nil
	}
	skip, err := juel.Condition(text)
	c.check(e, err)
	return skip
}

// readTaskSkip passes over a task whose skip expression holds.
func (c *compiler) readTaskSkip(sh *shape) {
	skip := c.skipExpression(sh.element)
	if skip == nil {
		return
	}
	if sh.node.Foreach != nil || isTrue(sh.attr("isForCompensation")) {
		c.fault(sh.element, "a multi-instance task or a compensation handler cannot have a skipExpression")
	}
	sh.node.When = call("unskipped", args{"skip": skip})
}

// flowCondition lets a flow's skip expression take the place of its condition.
func (c *compiler) flowCondition(flow *element) *plan.Expr {
	condition := c.condition(flow.child("conditionExpression"))
	skip := c.skipExpression(flow)
	if skip == nil {
		return condition
	}
	return call("skipOrCondition", args{"skip": skip, "condition": condition})
}
