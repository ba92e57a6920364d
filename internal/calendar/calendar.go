// Package calendar reads times, durations and schedules. Nothing in it depends on the host.
package calendar

import (
	"time"

	"github.com/braidflow/braid/definitions/plan"
)

// A Schedule gives the times at which a trigger fires.
type Schedule interface {
	// Next returns the first time later than after, or the zero time if there is none.
	// The flow has been live since the given time.
	Next(since, after time.Time) time.Time
}

// Parse reads a plan's schedule.
func Parse(schedule *plan.Schedule) (Schedule, error) {
	if schedule.Notation != plan.Cron {
		return ParseTimer(schedule)
	}
	zone, err := Zone(schedule.Zone)
	if err != nil {
		return nil, err
	}
	return ParseCron(schedule.Text, zone)
}
