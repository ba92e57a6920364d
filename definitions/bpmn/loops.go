package bpmn

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/bpmn/internal/el"
	"github.com/braidflow/braid/definitions/expression"
)

func (c *compiler) readLoop(sh *shape) {
	if loop := sh.child("multiInstanceLoopCharacteristics"); loop != nil {
		c.readMultiInstance(sh, loop)
	} else if loop := sh.child("standardLoopCharacteristics"); loop != nil {
		c.readStandardLoop(sh, loop)
	}
}

func (c *compiler) readMultiInstance(sh *shape, loop *element) {
	item := loop.child("inputDataItem")
	foreach := &definitions.Foreach{
		Until:   c.condition(loop.child("completionCondition")),
		Element: cmp.Or(loop.vendor("elementVariable"), item.attr("name"), item.attr("id")),
		Counter: cmp.Or(loop.vendor("elementIndexVariable"), "loopCounter"),
	}
	if sequential := loop.attr("isSequential"); isTrue(sequential) {
		foreach.Parallel = 1
	} else if hasExpression(sequential) {
		c.fault(loop, "isSequential must be true or false")
	}
	if behavior := loop.attr("behavior"); behavior != "" && behavior != "All" {
		c.fault(loop, "the behavior %.40q is not supported", behavior)
	}
	var items instances
	if count := loop.child("loopCardinality"); count.content() != "" {
		if _, err := strconv.Atoi(count.text); err != nil && !hasExpression(count.text) {
			c.fault(count, "%.80q is neither a number nor a Java EL expression", count.text)
		}
		items.count = c.template(count, count.text)
	}
	if collection := cmp.Or(loop.vendor("collection"), loop.child("loopDataInputRef").content()); collection != "" {
		items.collection = c.template(loop, collection)
		name, _ := el.Name(collection)
		sh.collections = append(slices.Clip(sh.collections), cmp.Or(name, collection))
	} else if items.count == nil {
		c.fault(loop, "a multi-instance activity needs a loopCardinality or a collection")
	}
	foreach.Items, sh.node.Foreach = items, foreach
}

// instances gives the elements of a multi-instance activity. With both a count and a collection, the count decides.
type instances struct{ count, collection expression.Expr }

func (i instances) Eval(scope expression.Scope) (any, error) {
	collection, err := expression.Render(i.collection, scope, nil, nil)
	if name, ok := collection.(string); ok {
		if collection = variablesOf(scope)[name]; collection == nil {
			err = fmt.Errorf("the variable %.80q holds no collection", name)
		}
	}
	if err != nil || i.count == nil {
		return collection, err
	}
	value, err := i.count.Eval(scope)
	if err != nil {
		return nil, err
	}
	converted, whole := definitions.Convert(value, "integer")
	count, fits := converted.(int)
	if !whole || !fits || count < 0 || count > definitions.MaxItems {
		return nil, fmt.Errorf("the loopCardinality must be a whole number from 0 to %d, not %s", definitions.MaxItems, expression.Describe(value))
	}
	elements := make([]any, count)
	given, _ := collection.([]any)
	copy(elements, given)
	return elements, nil
}

// readStandardLoop puts the activity in a scope that holds its loopCounter, with nodes that count and test.
func (c *compiler) readStandardLoop(sh *shape, loop *element) {
	condition := c.condition(loop.child("loopCondition"))
	limit, err := strconv.Atoi(cmp.Or(loop.attr("loopMaximum"), "0"))
	if err != nil || condition == nil && limit <= 0 {
		c.fault(loop, "a loop needs a loopCondition, or a number as its loopMaximum")
	}
	work := sh.node
	part := func(name string, parent *definitions.Node) *definitions.Node {
		return c.add(loop, &definitions.Node{ID: work.ID + ":" + name, Kind: definitions.Set, Type: "set", Parent: parent})
	}
	around := part("loop", work.Parent)
	around.Kind, around.Type, around.Name = definitions.Scope, "loop", work.Name
	around.With = expression.Constant{Value: map[string]any{"loopCounter": 0}}
	count, test, done := part("count", around), part("test", around), part("done", around)
	count.With = expression.Object{{Key: "loopCounter", Value: c.template(loop, "${loopCounter + 1}")}}
	test.Type, test.Exclusive, done.Type = "exclusive", true, "end"

	definitions.Connect(work, count)
	definitions.Connect(count, test)
	definitions.Connect(test, done).Default = true
	definitions.Connect(test, work).When = expression.Func(func(scope expression.Scope) (any, error) {
		if passes, _ := variablesOf(scope)["loopCounter"].(int); limit > 0 && passes >= limit {
			return false, nil
		}
		return expression.Holds(condition, scope)
	})
	if around.Starts = []*definitions.Node{work}; isTrue(loop.attr("testBefore")) {
		around.Starts = []*definitions.Node{test}
	}
	work.Parent, sh.outer = around, around
}
