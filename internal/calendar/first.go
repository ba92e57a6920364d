package calendar

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/netresearch/go-cron"
)

// This file is how the first edition reads what later ones read in one way.

const quartzFields = cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Year | cron.Extended

var (
	firstCronParser = cron.MustNewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
		cron.Descriptor | cron.DowOrDom)
	firstLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.DateOnly}

	quartzParser   = cron.MustNewParser(quartzFields).WithMaxSearchYears(100)
	weekdayPattern = regexp.MustCompile(`(^|[,-])[1-7]`)
	lastPattern    = regexp.MustCompile(`^(\w+)L$`)
)

type quartz struct{ schedule cron.Schedule }

// Next implements Schedule.
func (q quartz) Next(_, after time.Time) time.Time { return q.schedule.Next(after.UTC()) }

// parseQuartz reads six or seven fields, with seconds first and Sunday as 1, or a plain cron line. They are in UTC.
func parseQuartz(text string) (Schedule, error) {
	fields := strings.Fields(text)
	if len(fields) == 6 {
		fields = append(fields, "*")
	}
	if len(fields) != 7 {
		return parseFirstCron(text, time.UTC)
	}
	weekdays := weekdayPattern.ReplaceAllStringFunc(fields[5], func(day string) string {
		return day[:len(day)-1] + string(day[len(day)-1]-1)
	})
	fields[5] = lastPattern.ReplaceAllString(weekdays, "$1#L")
	schedule, err := quartzParser.Parse("TZ=UTC " + strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("%.80q is not a Quartz cron line: %w", text, err)
	}
	if fields[6] == "*" && schedule.Next(time.Unix(0, 0)).IsZero() {
		return nil, fmt.Errorf("the schedule %.80q never fires", text)
	}
	return quartz{schedule}, nil
}

func parseFirstCron(line string, zone *time.Location) (Schedule, error) {
	return parseCron(line, zone, func(line string) (cron.Schedule, error) { return firstCronParser.Parse("TZ=UTC " + line) })
}

// parseJavaTime reads the ISO 8601 forms that Java writes, with or without seconds, and with any offset or none.
func parseJavaTime(text string) (time.Time, error) {
	// Java follows an offset with its zone's name.
	stamp, _, named := strings.Cut(text, "[")
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07", ""} {
			if t, err := time.Parse("2006-01-02T"+clock+offset, stamp); err == nil && (offset != "" || !named) {
				return t, nil
			}
		}
	}
	return first.Time(text)
}
