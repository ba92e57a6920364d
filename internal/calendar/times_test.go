package calendar_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/calendar"
)

func TestDurations(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"0": 0, "500ms": time.Second / 2, "1h30m": 90 * time.Minute, "1.5d": 36 * time.Hour, "1w1d1s": 8*day + time.Second,
		"PT5M": 5 * time.Minute, "P1M": 30 * day, "P1DT0.5S": day + time.Second/2, "P100Y": calendar.MaxDuration,
	} {
		got, err := calendar.ParseDuration(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "5", "-1s", "1d-1h", "d", ".d", "1 h", "P", "PT", "P101Y", "9999999999999999999999d", "1.2.3d"} {
		_, err := calendar.ParseDuration(text)
		assert.ErrorContains(t, err, "is not a duration", text)
	}
}

func TestSchedules(t *testing.T) {
	for _, test := range []struct{ name, spec, zone, from, want string }{
		{"a skipped time", "30 2 * * *", "America/New_York", "2027-03-13T12:00:00Z", "03-14T03:00 03-15T02:30"},
		{"several skipped times", "*/20 2 * * *", "America/New_York", "2027-03-13T12:00:00Z", "03-14T03:00 03-15T02:00"},
		{"a repeated time", "30 1 * * *", "America/New_York", "2027-11-06T12:00:00Z", "11-07T01:30 11-08T01:30"},
		{"from inside the repeat", "30 1 * * *", "America/New_York", "2027-11-07T06:10:00Z", "11-08T01:30"},
		{"every hour, in autumn", "30 * * * *", "America/New_York", "2027-11-07T05:00:00Z", "11-07T01:30 11-07T01:30 11-07T02:30"},
		{"every hour, in spring", "30 * * * *", "America/New_York", "2027-03-14T06:00:00Z", "03-14T01:30 03-14T03:30"},
		{"a skipped midnight", "@daily", "America/Santiago", "2027-09-04T12:00:00Z", "09-05T01:00 09-06T00:00"},
		{"a shift of half an hour", "15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00:00Z", "10-03T02:30 10-04T02:15"},
		{"far ahead", "0 0 * * *", "Europe/Berlin", "2040-12-30T12:00:00Z", "12-31T00:00 01-01T00:00 01-02T00:00"},
		{"a leap day", "0 0 29 2 *", "Europe/Berlin", "2037-01-01T00:00:00Z", "02-29T00:00 02-29T00:00 02-29T00:00"},
		{"a day of the month or of the week", "0 9 1 * MON", "Asia/Shanghai", "2027-03-28T00:00:00Z", "03-29T09:00 04-01T09:00"},
		{"Sunday as 7", "0 9 * * 7", "UTC", "2027-01-01T00:00:00Z", "01-03T09:00"},
		{"seconds", "0 */5 * * * *", "UTC", "2027-01-01T00:00:00Z", "01-01T00:05"},
		{"a period", "@every 1d", "UTC", "2027-01-01T07:00:00Z", "01-02T00:00 01-03T00:00"},
	} {
		t.Run(test.name, func(t *testing.T) {
			zone, err := calendar.Zone(test.zone)
			require.NoError(t, err)
			schedule, err := calendar.ParseCron(test.spec, zone)
			require.NoError(t, err)
			at, err := calendar.ParseTime(test.from)
			require.NoError(t, err)
			for want := range strings.FieldsSeq(test.want) {
				at = schedule.Next(at, at)
				require.Equal(t, want, at.In(zone).Format("01-02T15:04"))
			}
		})
	}
}

func FuzzDuration(f *testing.F) {
	f.Add("1w2d3h")
	f.Add("P1Y2M3DT4.5S")
	f.Fuzz(func(t *testing.T, text string) {
		if duration, err := calendar.ParseDuration(text); err == nil {
			require.True(t, duration >= 0 && duration <= calendar.MaxDuration+time.Millisecond, duration)
		}
	})
}

func FuzzCron(f *testing.F) {
	zone, err := calendar.Zone("America/New_York")
	require.NoError(f, err)
	f.Add("30 2 * * *", uint32(1804000000))
	f.Add("*/7 1-3 1,15 JAN-NOV ?", uint32(1825567200))
	f.Add("@every 90s", uint32(0))
	f.Fuzz(func(t *testing.T, spec string, seconds uint32) {
		if schedule, err := calendar.ParseCron(spec, zone); err == nil {
			now := time.Unix(int64(seconds), 0)
			next := schedule.Next(now, now)
			require.True(t, next.IsZero() || next.After(now), next)
		}
	})
}
