package bpmn

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/expression/juel"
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
	foreach := &plan.Foreach{
		Ordered: true,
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
	items := args{}
	if count := loop.child("loopCardinality"); count.content() != "" {
		if _, err := strconv.Atoi(count.text); err != nil && !hasExpression(count.text) {
			c.fault(count, "%.80q is neither a number nor a Java EL expression", count.text)
		}
		items["count"] = c.template(count, count.text)
	}
	if collection := cmp.Or(loop.vendor("collection"), loop.child("loopDataInputRef").content()); collection != "" {
		items["collection"] = c.template(loop, collection)
		name, _ := juel.Name(collection)
		sh.collections = append(slices.Clip(sh.collections), cmp.Or(name, collection))
	} else if items["count"] == nil {
		c.fault(loop, "a multi-instance activity needs a loopCardinality or a collection")
	}
	foreach.Items = call("instances", items)
	sh.node.Foreach = foreach
}

// readStandardLoop puts the activity in a scope that holds its loopCounter, with nodes that count and test.
func (c *compiler) readStandardLoop(sh *shape, loop *element) {
	condition := c.condition(loop.child("loopCondition"))
	limit, err := strconv.Atoi(cmp.Or(loop.attr("loopMaximum"), "0"))
	if err != nil || condition == nil && limit <= 0 {
		c.fault(loop, "a loop needs a loopCondition, or a number as its loopMaximum")
	}
	work := sh.node
	part := func(name string, parent *plan.Node) *plan.Node {
		return c.add(loop, &plan.Node{ID: work.ID + ":" + name, Kind: plan.Set, Type: "set", Parent: parent})
	}
	around := part("loop", work.Parent)
	around.Kind = plan.Scope
	around.Type = "loop"
	around.Name = work.Name
	around.With = expression.Constant(map[string]any{"loopCounter": 0})
	count := part("count", around)
	test := part("test", around)
	done := part("done", around)
	count.With = plan.ObjectOf(plan.Arg{Name: "loopCounter", Expr: c.template(loop, "${loopCounter + 1}")})
	test.Type = "exclusive"
	test.Exclusive = true
	done.Type = "end"

	plan.Connect(work, count)
	plan.Connect(count, test)
	plan.Connect(test, done).Default = true
	plan.Connect(test, work).When = call("loopsAgain", args{"limit": expression.Constant(limit), "condition": condition})
	around.Starts = []*plan.Node{work}
	if isTrue(loop.attr("testBefore")) {
		around.Starts = []*plan.Node{test}
	}
	work.Parent = around
	sh.outer = around
}
