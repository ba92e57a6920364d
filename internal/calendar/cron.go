package calendar

import (
	"fmt"
	"strings"
	"time"

	"github.com/netresearch/go-cron"
)

// ParseCron reads a cron line, or a form like "@daily" or "@every 10m".
func ParseCron(spec string, zone *time.Location) (Schedule, error) {
	return parseCron(spec, zone, parseLine)
}

func parseCron(spec string, zone *time.Location, parse func(line string) (cron.Schedule, error)) (Schedule, error) {
	if strings.Contains(spec, "TZ=") {
		return nil, fmt.Errorf("%q names a zone; use the timezone key", spec)
	}
	if period, ok := strings.CutPrefix(strings.TrimSpace(spec), "@every "); ok {
		every, err := ParseDuration(strings.TrimSpace(period))
		if err == nil && every < time.Second {
			err = fmt.Errorf("the schedule %q must have a period of at least 1s", spec)
		}
		// Counted from a fixed time, the period is not put off by a deploy.
		return Interval{First: time.Unix(0, 0).UTC(), Every: every}, err
	}
	schedule, err := parse(spec)
	if err != nil {
		return nil, fmt.Errorf("%q is not a cron schedule: %w", spec, err)
	}
	if !namesYears(spec) && schedule.Next(time.Unix(0, 0)).IsZero() {
		return nil, fmt.Errorf("the schedule %q never fires", spec)
	}
	fields, ok := schedule.(*cron.SpecSchedule)
	const allHours = 1<<24 - 1
	return wallClock{schedule, zone, ok && fields.Hour&allHours == allHours}, nil
}

// wallClock runs a schedule on a zone's clocks. A time that they skip fires as they jump, and
// one that they repeat fires the first time only, unless the schedule fires in every hour anyway.
type wallClock struct {
	inUTC  cron.Schedule
	zone   *time.Location
	hourly bool
}

func (w wallClock) Next(_, after time.Time) time.Time {
	for from := after.In(w.zone); ; {
		start, end := from.ZoneBounds()
		if !end.IsZero() && !end.After(from) {
			// Past a zone's table of transitions, ZoneBounds ends a leap year a day early.
			end = from.Add(day)
		}
		offset := zoneOffset(from)
		earliest := after.Add(offset)
		if !start.IsZero() {
			// Begin at the reading where the clocks left off, which covers a gap and passes over a repeat.
			left := start.Add(zoneOffset(start.Add(-time.Second)) - time.Second)
			if w.hourly {
				left = start.Add(offset - time.Second)
			}
			if after.Before(start) || left.After(earliest) {
				earliest = left
			}
		}
		reading := w.inUTC.Next(earliest.UTC())
		if reading.IsZero() {
			return reading
		}
		next := reading.Add(-offset)
		if next.Before(start) {
			return start.UTC()
		}
		if end.IsZero() || next.Before(end) {
			return next
		}
		from = end
	}
}

func zoneOffset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// An Interval fires at First, or one period after the flow goes live, and then each period.
type Interval struct {
	First time.Time
	Every time.Duration
	// Count limits the firings; 0 is no limit. With no period there is one.
	Count int
}

// Next implements Schedule.
func (i Interval) Next(since, after time.Time) time.Time {
	first := i.First
	if first.IsZero() {
		first = since.Add(i.Every)
	}
	if after.Before(first) {
		return first
	}
	if i.Every <= 0 {
		return time.Time{}
	}
	fired := after.Sub(first)/i.Every + 1
	if i.Count > 0 && int(fired) >= i.Count {
		return time.Time{}
	}
	return first.Add(fired * i.Every)
}
