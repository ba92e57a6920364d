package bpmn

import (
	"fmt"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// instances gives the elements of a multi-instance activity. With both a count and a collection, the count decides.
func (c call) instances() (any, error) {
	collection, err := c.collection()
	if err != nil || c.Arg("count") == nil {
		return collection, err
	}
	given, err := c.value("count")
	if err != nil {
		return nil, err
	}
	converted, whole := jsonvalue.Reader(plan.FirstEdition).Convert(given, "integer")
	count, fits := converted.(int)
	if !whole || !fits || count < 0 || count > plan.MaxItems {
		return nil, fmt.Errorf("the loopCardinality must be a whole number from 0 to %d, not %s",
			plan.MaxItems, jsonvalue.Describe(given))
	}
	elements := make([]any, count)
	list, _ := collection.([]any)
	copy(elements, list)
	return elements, nil
}

// collection takes a text for the name of a variable.
func (c call) collection() (any, error) {
	collection, err := c.value("collection")
	name, isName := collection.(string)
	if !isName {
		return collection, err
	}
	if c.vars()[name] == nil {
		return nil, fmt.Errorf("the variable %.80q holds no collection", name)
	}
	return c.vars()[name], nil
}

// loopsAgain tests a standard loop. A limit of 0 is none.
func (c call) loopsAgain() (any, error) {
	passes, _ := c.vars()["loopCounter"].(int)
	if limit := fixed[int](c, "limit"); limit > 0 && passes >= limit {
		return false, nil
	}
	return c.holds("condition")
}

// skipsAreOn reports whether a run has the variable with which Flowable and Activiti switch skip expressions on.
func (c call) skipsAreOn() bool {
	vars := c.vars()
	return vars["_FLOWABLE_SKIP_EXPRESSION_ENABLED"] == true || vars["_ACTIVITI_SKIP_EXPRESSION_ENABLED"] == true
}

// unskipped holds unless a task's skip expression does.
func (c call) unskipped() (any, error) {
	if !c.skipsAreOn() {
		return true, nil
	}
	skipped, err := c.holds("skip")
	return !skipped, err
}

// skipOrCondition lets a flow's skip expression take the place of its condition.
func (c call) skipOrCondition() (any, error) {
	if c.skipsAreOn() {
		return c.value("skip")
	}
	return c.holds("condition")
}
