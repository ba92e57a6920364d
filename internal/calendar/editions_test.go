package calendar_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
)

const (
	first  = calendar.Reader(plan.FirstEdition)
	second = calendar.Reader(plan.SecondEdition)
)

// newYear is a Tuesday.
var newYear = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

func TestTimesAreReadAlikeEverywhere(t *testing.T) {
	want := newYear.Add(10 * time.Hour)
	for _, text := range []string{
		"2030-01-01T10:00:00Z", "2030-01-01 10:00:00", "2030-01-01t10:00z", " 2030-01-01T10:00:00.000\n", "2030-01-01T18:00:00+0800",
		"2030-01-01 18:00 +08", "2030-01-01T11:00+01:00[Europe/Berlin]", "2030-01-01 10:00:00 UTC", "1893492000", "1893492000000",
		"Tue, 01 Jan 2030 10:00:00 GMT", "Tue, 1 Jan 2030 05:00:00 -0500", "01 Jan 30 10:00 UTC",
	} {
		got, err := second.Time(text)
		require.NoError(t, err, text)
		assert.True(t, got.Equal(want), "%s is %s", text, got)
		timer, err := second.Timer(&plan.Schedule{Notation: plan.TimeDate, Text: text})
		require.NoError(t, err, text)
		assert.True(t, timer.Next(newYear, newYear).Equal(want), text)
	}
	for _, text := range []string{"", "5", "20300101", "20300101100000", "2030-02-30", "2030-01-01T10:00[Europe/Berlin]", "01/02/2030"} {
		_, err := second.Time(text)
		assert.ErrorContains(t, err, "is not a time", text)
	}
	_, err := first.Time("2030-01-01 10:00:00")
	assert.Error(t, err)
}

func firings(t *testing.T, reader calendar.Reader, notation plan.Notation, line string) string {
	schedule, err := reader.Schedule(&plan.Schedule{Notation: notation, Text: line})
	require.NoError(t, err, line)
	var days []string
	for at := newYear; len(days) < 4; {
		at = schedule.Next(newYear, at)
		days = append(days, at.Format("Jan2"))
	}
	return strings.Join(days, " ")
}

func TestCronLinesAreReadAlikeEverywhere(t *testing.T) {
	for line, want := range map[string]string{
		"0 0 12 ? * 2":        "Jan7 Jan14 Jan21 Jan28",
		"0 0 12 * * 2":        "Jan1 Jan8 Jan15 Jan22",
		"0 0 12 ? * 6-1":      "Jan4 Jan5 Jan6 Jan11",
		"0 12 * * MON/2":      "Jan2 Jan4 Jan7 Jan9",
		"0 0 12 ? * 2/2":      "Jan2 Jan4 Jan7 Jan9",
		"0 12 * * fri-tue/2":  "Jan1 Jan4 Jan6 Jan8",
		"0 12 * * 5-7":        "Jan4 Jan5 Jan6 Jan11",
		"0 12 * * */3":        "Jan2 Jan5 Jan6 Jan9",
		"0 12 L * *":          "Jan31 Feb28 Mar31 Apr30",
		"0 0 12 LW * ?":       "Jan31 Feb28 Mar29 Apr30",
		"0 0 12 ? * 6L":       "Jan25 Feb22 Mar29 Apr26",
		"0 12 * * 5L":         "Jan25 Feb22 Mar29 Apr26",
		"0 0 12 ? * 2#1":      "Jan7 Feb4 Mar4 Apr1",
		"0 12 L * MON#1":      "Jan7 Jan31 Feb4 Feb28",
		"0 0 12 ? * L":        "Jan5 Jan12 Jan19 Jan26",
		"0 0 12 ? FEB 1 2031": "Feb2 Feb9 Feb16 Feb23",
		"@monthly":            "Feb1 Mar1 Apr1 May1",
	} {
		assert.Equal(t, want, firings(t, second, plan.Cron, line), line)
		assert.Equal(t, want, firings(t, second, plan.TimeCycle, line), line)
	}
	assert.Equal(t, "Jan2 Jan3 Jan4 Jan5", firings(t, second, plan.TimeCycle, "R/2030-01-02 10:00/P1D"))
}

func TestTheFirstEditionKeepsItsSchedules(t *testing.T) {
	assert.Equal(t, "Jan1 Jan8 Jan15 Jan22", firings(t, first, plan.Cron, "0 0 12 ? * 2"))
	assert.Equal(t, "Jan7 Jan14 Jan21 Jan28", firings(t, first, plan.TimeCycle, "0 0 12 * * 2"))
	assert.Equal(t, "Jan2 Jan4 Jan6 Jan7", firings(t, first, plan.Cron, "0 12 * * MON/2"))
}

func TestABadCronLineNamesItsField(t *testing.T) {
	for line, want := range map[string]string{
		"0 25 * * *":     `"25" cannot be its hour`,
		"0 12 * * 8":     `"8" cannot be its day of the week`,
		"0 0 12 ? * 0":   `"0" cannot be its day of the week`,
		"0 12 * * MON#6": `"MON#6" cannot be its day of the week`,
		"0 12 ? * 2 *":   `"?" cannot be its hour`,
		"0 12 * *":       "it has 4 fields",
		"0 12 30 2 *":    "never fires",
		"@often":         "@hourly",
	} {
		_, err := calendar.ParseCron(line, time.UTC)
		assert.ErrorContains(t, err, want, line)
	}
}
