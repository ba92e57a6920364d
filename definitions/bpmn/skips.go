package bpmn

import (
	"github.com/braidflow/braid/definitions/bpmn/internal/el"
	"github.com/braidflow/braid/definitions/expression"
)

// skipsAreOn reports whether a run has the variable with which Flowable and Activiti switch skip expressions on.
func skipsAreOn(scope expression.Scope) bool {
	vars := variablesOf(scope)
	return vars["_FLOWABLE_SKIP_EXPRESSION_ENABLED"] == true || vars["_ACTIVITI_SKIP_EXPRESSION_ENABLED"] == true
}

func (c *compiler) skipExpression(e *element) expression.Expr {
	text := e.vendor("skipExpression")
	if text == "" {
		return nil
	}
	skip, err := el.Condition(text)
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
	sh.node.When = expression.Func(func(scope expression.Scope) (any, error) {
		if !skipsAreOn(scope) {
			return true, nil
		}
		skipped, err := expression.Holds(skip, scope)
		return !skipped, err
	})
}

// flowCondition lets a flow's skip expression take the place of its condition.
func (c *compiler) flowCondition(flow *element) expression.Expr {
	condition, skip := c.condition(flow.child("conditionExpression")), c.skipExpression(flow)
	if skip == nil {
		return condition
	}
	return expression.Func(func(scope expression.Scope) (any, error) {
		if skipsAreOn(scope) {
			return skip.Eval(scope)
		}
		return expression.Holds(condition, scope)
	})
}
