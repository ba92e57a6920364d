package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/definitions/plan"
)

// A Timer is a date, a duration, an ISO 8601 repeat or a cron line, counted from when it is set.
type Timer struct {
	schedule Schedule
	// Count limits the firings; 0 is no limit.
	Count int
	end   time.Time
}

// Next implements Schedule. A date that has passed fires at once.
func (t Timer) Next(since, after time.Time) time.Time {
	next := t.schedule.Next(since, after)
	if once, ok := t.schedule.(Interval); ok && once.Every == 0 && next.IsZero() && !after.After(since) {
		next = since.Add(time.Microsecond)
	}
	if !t.end.IsZero() && next.After(t.end) {
		return time.Time{}
	}
	return next
}

// Timer reads a schedule in one of BPMN's notations.
func (r Reader) Timer(schedule *plan.Schedule) (t Timer, err error) {
	switch text := schedule.Text; {
	case schedule.Notation != plan.TimeCycle:
		t, err = r.once(text)
	case r == first && strings.Contains(text, " "):
		t.schedule, err = parseQuartz(text)
	case r != first && strings.ContainsAny(text, " @") && !repeatPattern.MatchString(text):
		t.schedule, err = ParseCron(text, time.UTC)
	default:
		t, err = r.repeat(text)
	}
	if schedule.End != "" && err == nil {
		t.end, err = r.timerTime(schedule.End)
	}
	return t, err
}

func (r Reader) timerTime(text string) (time.Time, error) {
	if r == first {
		return parseJavaTime(text)
	}
	return r.Time(text)
}

func (r Reader) once(text string) (Timer, error) {
	if at, err := r.timerTime(text); err == nil {
		return Timer{schedule: Interval{First: at, Count: 1}, Count: 1}, nil
	}
	delay, err := parsePeriod(text)
	if err != nil {
		return Timer{}, fmt.Errorf("%.80q is neither a duration, like PT5M, nor a time, like 2027-03-14T09:00:00Z", text)
	}
	return Timer{schedule: delay.schedule(time.Time{}, 1), Count: 1}, nil
}

// Due reads a BPMN due date: a time, or a period from now.
func (r Reader) Due(text string, now time.Time) (time.Time, bool) {
	if delay, err := parsePeriod(text); err == nil {
		return delay.after(now, 1), true
	}
	at, err := r.timerTime(text)
	return at, err == nil
}

// RetryCycle reads a count and a fixed period, as in R5/PT1M.
func (r Reader) RetryCycle(text string) (count int, every time.Duration, ok bool) {
	t, err := r.repeat(text)
	interval, isFixed := t.schedule.(Interval)
	return t.Count, interval.Every, err == nil && isFixed && t.Count > 0
}

var repeatPattern = regexp.MustCompile(`^(?:R(?:-1|(\d{0,9}))/)?(?:([^P/][^/]*)/)?(P[^/]+)(?:/([^/]+))?$`)

func (r Reader) repeat(text string) (t Timer, err error) {
	parts := repeatPattern.FindStringSubmatch(text)
	if parts == nil {
		return t, fmt.Errorf("%.80q is not a cycle; write it like R3/PT10M, or as a cron line", text)
	}
	every, err := parsePeriod(parts[3])
	if err != nil {
		return t, err
	}
	t.Count, _ = strconv.Atoi(parts[1])
	if text[0] != 'R' {
		t.Count = 1
	}
	if every == (period{}) || parts[1] != "" && t.Count == 0 {
		return t, fmt.Errorf("the cycle %.80q has no period or no repeats", text)
	}
	var start time.Time
	if parts[2] != "" {
		start, err = r.timerTime(parts[2])
	}
	if parts[4] != "" && err == nil {
		t.end, err = r.timerTime(parts[4])
	}
	t.schedule = every.schedule(start, t.Count)
	return t, err
}
