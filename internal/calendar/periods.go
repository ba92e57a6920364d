package calendar

import (
	"cmp"
	"regexp"
	"strconv"
	"time"
)

// A period is an ISO 8601 duration whose years and months are those of the calendar.
type period struct {
	months int
	rest   time.Duration
}

var monthsPattern = regexp.MustCompile(`^P(?:(\d+)Y)?(?:(\d+)M)?(.*)$`)

func parsePeriod(text string) (p period, err error) {
	p.rest, err = ParseDuration(text)
	if parts := monthsPattern.FindStringSubmatch(text); parts != nil && err == nil {
		years, _ := strconv.Atoi(parts[1])
		months, _ := strconv.Atoi(parts[2])
		p.months = 12*years + months
		p.rest, err = ParseDuration("P" + cmp.Or(parts[3], "0D"))
	}
	return p, err
}

// after returns the time that is some periods later. A day that the month lacks becomes its last.
func (p period) after(t time.Time, times int) time.Time {
	t = t.UTC()
	later := t.AddDate(0, p.months*times, 0)
	if later.Day() != t.Day() {
		later = later.AddDate(0, 0, -later.Day())
	}
	return later.Add(p.rest * time.Duration(times))
}

// schedule fires at first, or one period after it is set, and then each period. A count of 0 is no limit.
func (p period) schedule(first time.Time, count int) Schedule {
	if p.months == 0 {
		return Interval{First: first, Every: p.rest, Count: count}
	}
	return monthly{p, first, count}
}

type monthly struct {
	period
	first time.Time
	count int
}

// Next implements Schedule.
func (m monthly) Next(since, after time.Time) time.Time {
	for fired := 0; m.count == 0 || fired < m.count; fired++ {
		next := m.after(m.first, fired)
		if m.first.IsZero() {
			next = m.after(since, fired+1)
		}
		if next.After(after) {
			return next
		}
	}
	return time.Time{}
}
