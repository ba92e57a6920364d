package bpmn

import (
	"cmp"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/expression"
)

// timerOf returns an event's timer, and the element that sets it. It checks one that no variable goes into.
func (c *compiler) timerOf(event *element) (*plan.Schedule, *element) {
	var setting *element
	for _, each := range event.all("timeDate", "timeDuration", "timeCycle") {
		if each.text != "" {
			setting = cmp.Or(setting, each)
		}
	}
	if setting == nil {
		c.fault(event, "the timer has no date, duration or cycle")
		return &plan.Schedule{}, event
	}
	timer := &plan.Schedule{
		Notation: plan.Notation(setting.name),
		Text:     setting.text,
		End:      cmp.Or(setting.vendor("endDate"), event.vendor("endDate")),
	}
	if !hasExpression(timer.Text + timer.End) {
		_, err := calendar.Reader(c.edition).Timer(timer)
		c.check(setting, err)
	}
	return timer, setting
}

func (c *compiler) readSchedule(event *element) *plan.Schedule {
	timer, _ := c.timerOf(event)
	if hasExpression(timer.Text + timer.End) {
		c.fault(event, "a start timer cannot hold an expression, since there are no variables yet")
	}
	return timer
}

func (c *compiler) readTimer(event *element, node *plan.Node) {
	timer, setting := c.timerOf(event)
	parts := args{
		"notation": plan.Literal(string(timer.Notation)),
		"text":     c.template(setting, timer.Text),
		"end":      c.template(setting, timer.End),
		"edition":  c.editionArg(),
	}
	node.Kind = plan.Sleep
	node.With = call("timerSleep", parts)
	node.Rearms = call("timerRearms", parts)
}

// editionArg tells a function how to read times. Plans of the first edition have none.
func (c *compiler) editionArg() *plan.Expr {
	if c.edition == plan.FirstEdition {
		return nil
	}
	return expression.Constant(int(c.edition))
}

func (c *compiler) readDue(at *element, text string) *plan.Expr {
	if !hasExpression(text) {
		_, err := calendar.Reader(c.edition).Timer(&plan.Schedule{Notation: plan.TimeDate, Text: text})
		c.check(at, err)
	}
	return call("due", args{"text": c.template(at, text), "edition": c.editionArg()})
}

// readRetry reads a job's retry cycle, such as R5/PT1M.
func (c *compiler) readRetry(sh *shape) {
	cycle := sh.extension("failedJobRetryTimeCycle")
	if cycle.content() == "" || sh.node.Kind != plan.Task {
		return
	}
	count, every, ok := calendar.Reader(c.edition).RetryCycle(cycle.text)
	if !ok {
		c.fault(cycle, "%.80q is not a retry cycle; write it like R5/PT1M", cycle.text)
	}
	sh.node.Retry = plan.Retry{Attempts: count, Delay: every, MaxDelay: every, Backoff: 1}
}
