package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// MaxDuration keeps every deadline within what the clock can hold.
const MaxDuration = 100 * 365 * day

const day = 24 * time.Hour

var (
	daysPattern = regexp.MustCompile(`^(?:(\d*\.?\d+)w)?(?:(\d*\.?\d+)d)?(.*)$`)
	isoPattern  = regexp.MustCompile(`^P(?:(\d*\.?\d+)Y)?(?:(\d*\.?\d+)M)?(?:(\d*\.?\d+)W)?(?:(\d*\.?\d+)D)?` +
		`(?:T((?:[\d.]+[HMS])+))?$`)
)

// ParseDuration reads Go's durations with "w" and "d" added ("1d12h"), and ISO 8601's ("P1DT12H").
// A day is 24 hours, a month 30 days and a year 365.
func ParseDuration(text string) (time.Duration, error) {
	bad := fmt.Errorf("%q is not a duration of up to 100 years; write it like 500ms, 30s, 5m, 2h or 7d", text)
	units := []time.Duration{7 * day, day}
	match := daysPattern.FindStringSubmatch(text)
	if iso := isoPattern.FindStringSubmatch(text); iso != nil && text != "P" {
		units = []time.Duration{365 * day, 30 * day, 7 * day, day}
		match = iso
		match[5] = strings.ToLower(match[5])
	}
	if text == "" || match == nil {
		return 0, bad
	}
	var days float64
	for i, unit := range units {
		count, err := strconv.ParseFloat("0"+match[i+1], 64)
		if err != nil {
			return 0, bad
		}
		days += count * float64(unit)
	}
	var rest time.Duration
	if clock := match[len(match)-1]; clock != "" {
		var err error
		rest, err = time.ParseDuration(clock)
		if err != nil || rest < 0 {
			return 0, bad
		}
	}
	if days+float64(rest) > float64(MaxDuration) {
		return 0, bad
	}
	return time.Duration(days) + rest, nil
}
