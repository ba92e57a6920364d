// Package calendar reads times, durations and schedules. Nothing in it depends on the host.
package calendar

import (
	"time"

	"github.com/braidflow/braid/definitions/plan"
)

// A Reader reads times and schedules as the flows of one edition do.
type Reader plan.Edition

const (
	first  = Reader(plan.FirstEdition)
	latest = Reader(plan.LatestEdition)
)

// A Schedule gives the times at which a trigger fires.
type Schedule interface {
	// Next returns the first time later than after, or the zero time if there is none.
	// The flow has been live since the given time.
	Next(since, after time.Time) time.Time
}

// Schedule reads a plan's schedule.
func (r Reader) Schedule(schedule *plan.Schedule) (Schedule, error) {
	if schedule.Notation != plan.Cron {
		return r.Timer(schedule)
	}
	zone, err := Zone(schedule.Zone)
	if err != nil {
		return nil, err
	}
	if r == first {
		return parseFirstCron(schedule.Text, zone)
	}
	return ParseCron(schedule.Text, zone)
}
