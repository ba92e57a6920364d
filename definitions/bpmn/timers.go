package bpmn

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
)

// A timer is a date, a duration, an ISO 8601 repeat or a Quartz cron line, counted from when it is set.
type timer struct {
	schedule definitions.Schedule
	// count limits the firings; 0 is no limit.
	count int
	end   time.Time
}

// Next implements definitions.Schedule. A date that has passed fires at once.
func (t timer) Next(since, after time.Time) time.Time {
	next := t.schedule.Next(since, after)
	if once, ok := t.schedule.(definitions.Interval); ok && once.Every == 0 && next.IsZero() && !after.After(since) {
		next = since.Add(time.Microsecond)
	}
	if !t.end.IsZero() && next.After(t.end) {
		return time.Time{}
	}
	return next
}

func parseTimer(kind, text, end string) (t timer, err error) {
	switch {
	case kind != "timeCycle":
		var delay period
		at, notTime := parseTime(text)
		if notTime != nil {
			if delay, err = parsePeriod(text); err != nil {
				return t, fmt.Errorf("%.80q is neither a duration, like PT5M, nor a time, like 2027-03-14T09:00:00Z", text)
			}
		}
		t = timer{schedule: delay.schedule(at, 1), count: 1}
	case strings.Contains(text, " "):
		t.schedule, err = parseQuartz(text)
	default:
		t, err = parseRepeat(text)
	}
	if end != "" && err == nil {
		t.end, err = parseTime(end)
	}
	return t, err
}

var repeatPattern = regexp.MustCompile(`^(?:R(?:-1|(\d{0,9}))/)?(?:([^P/][^/]*)/)?(P[^/]+)(?:/([^/]+))?$`)

func parseRepeat(text string) (t timer, err error) {
	parts := repeatPattern.FindStringSubmatch(text)
	if parts == nil {
		return t, fmt.Errorf("%.80q is not a cycle; write it like R3/PT10M, or as a cron line", text)
	}
	every, err := parsePeriod(parts[3])
	if err != nil {
		return t, err
	}
	if t.count, _ = strconv.Atoi(parts[1]); text[0] != 'R' {
		t.count = 1
	}
	if every == (period{}) || parts[1] != "" && t.count == 0 {
		return t, fmt.Errorf("the cycle %.80q has no period or no repeats", text)
	}
	var first time.Time
	if parts[2] != "" {
		first, err = parseTime(parts[2])
	}
	if parts[4] != "" && err == nil {
		t.end, err = parseTime(parts[4])
	}
	t.schedule = every.schedule(first, t.count)
	return t, err
}

// timerOf returns how to work out an event's timer, and the timer itself if no variable goes into it.
func (c *compiler) timerOf(event *element) (evaluate func(expression.Scope) (timer, error), fixed definitions.Schedule) {
	var setting *element
	for _, each := range event.all("timeDate", "timeDuration", "timeCycle") {
		if each.text != "" {
			setting = cmp.Or(setting, each)
		}
	}
	if setting == nil {
		c.fault(event, "the timer has no date, duration or cycle")
		return nil, timer{}
	}
	kind, end := setting.name, cmp.Or(setting.vendor("endDate"), event.vendor("endDate"))
	if !hasExpression(setting.text + end) {
		t, err := parseTimer(kind, setting.text, end)
		c.check(setting, err)
		return func(expression.Scope) (timer, error) { return t, nil }, t
	}
	value, until := c.template(setting, setting.text), c.template(setting, end)
	return func(scope expression.Scope) (timer, error) {
		text, err := expression.EvalText(value, scope)
		end, endErr := expression.EvalText(until, scope)
		if err = cmp.Or(err, endErr); err != nil {
			return timer{}, err
		}
		return parseTimer(kind, text, end)
	}, nil
}

func (c *compiler) readSchedule(event *element) definitions.Schedule {
	_, fixed := c.timerOf(event)
	if fixed == nil {
		c.fault(event, "a start timer cannot hold an expression, since there are no variables yet")
	}
	return fixed
}

func (c *compiler) readTimer(event *element, node *definitions.Node) {
	evaluate, _ := c.timerOf(event)
	// next is the zero time once the timer has run out.
	next := func(scope expression.Scope) (time.Time, error) {
		t, err := evaluate(scope)
		now, _ := scope.Value("now").(time.Time)
		if fired, _ := scope.Value("fired").(int); err != nil || t.count > 0 && fired >= t.count {
			return time.Time{}, err
		}
		return t.Next(now, now), nil
	}
	node.Kind = definitions.Sleep
	node.With = expression.Func(func(scope expression.Scope) (any, error) {
		at, err := next(scope)
		if at.IsZero() {
			return map[string]any{"for": definitions.MaxDuration.String()}, err
		}
		return map[string]any{"until": at.UTC().Format(time.RFC3339Nano)}, err
	})
	node.Rearms = expression.Func(func(scope expression.Scope) (any, error) {
		at, err := next(scope)
		return !at.IsZero(), err
	})
}

// readDue gives a user task's due date as a time, or as it is if it cannot be read.
func (c *compiler) readDue(at *element, text string) expression.Expr {
	if _, err := parseTimer("timeDate", text, ""); !hasExpression(text) {
		c.check(at, err)
	}
	due := c.template(at, text)
	return expression.Func(func(scope expression.Scope) (any, error) {
		text, err := expression.EvalText(due, scope)
		if delay, notPeriod := parsePeriod(text); notPeriod == nil {
			now, _ := scope.Value("now").(time.Time)
			text = delay.after(now, 1).Format(time.RFC3339Nano)
		} else if at, notTime := parseTime(text); notTime == nil {
			text = at.Format(time.RFC3339Nano)
		}
		return text, err
	})
}

// readRetry reads a job's retry cycle, such as R5/PT1M.
func (c *compiler) readRetry(sh *shape) {
	cycle := sh.extension("failedJobRetryTimeCycle")
	if cycle.content() == "" || sh.node.Kind != definitions.Task {
		return
	}
	t, err := parseRepeat(cycle.text)
	if interval, ok := t.schedule.(definitions.Interval); ok && err == nil && t.count > 0 {
		sh.node.Retry = definitions.Retry{Attempts: t.count, Delay: interval.Every, MaxDelay: interval.Every, Backoff: 1}
	} else {
		c.fault(cycle, "%.80q is not a retry cycle; write it like R5/PT1M", cycle.text)
	}
}
