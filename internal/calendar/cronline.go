package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/netresearch/go-cron"
)

var lineParser = cron.MustNewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Year |
	cron.Extended | cron.Descriptor | cron.DowOrDom).WithMaxSearchYears(100)

// The places in a whole line.
const (
	dayField     = 3
	weekdayField = 5
	yearField    = 6
)

var cronFields = []struct{ name, hint string }{
	{"second", "0 to 59"},
	{"minute", "0 to 59"},
	{"hour", "0 to 23"},
	{"day of the month", "1 to 31, L, L-2, LW or 15W"},
	{"month", "1 to 12, or JAN to DEC"},
	{"day of the week", "SUN to SAT, FRIL or FRI#2; Sunday is 0 or 7, but in a line with ? or a year, it is 1 and Saturday 7"},
	{"year", "a year such as 2030"},
}

func namesYears(line string) bool {
	fields := strings.Fields(line)
	return len(fields) > yearField && fields[yearField] != "*"
}

// parseLine reads five fields, six with seconds first, or seven with years last.
// A line with "?" or years is Quartz's, in which Sunday is 1.
func parseLine(line string) (cron.Schedule, error) {
	fields := strings.Fields(line)
	isQuartz := strings.Contains(line, "?") || len(fields) == len(cronFields)
	switch {
	case len(fields) == 1 && strings.HasPrefix(fields[0], "@"):
		schedule, err := lineParser.Parse("TZ=UTC " + fields[0])
		if err != nil {
			return nil, errors.New("the names are @hourly, @daily, @weekly, @monthly and @yearly, or @every with a period")
		}
		return schedule, nil
	case len(fields) == 5:
		fields = slices.Concat([]string{"0"}, fields, []string{"*"})
	case len(fields) == 6:
		fields = append(fields, "*")
	case len(fields) != len(cronFields):
		return nil, fmt.Errorf("it has %d fields; write five, six with seconds first, or seven with years last", len(fields))
	}
	for place, written := range fields {
		if place == weekdayField {
			fields[place] = weekdays(written, isQuartz)
		}
		if !isValidField(place, fields[place]) {
			field := cronFields[place]
			return nil, fmt.Errorf("%.40q cannot be its %s; use %s", written, field.name, field.hint)
		}
	}
	return lineParser.Parse("TZ=UTC " + strings.Join(fields, " "))
}

// isValidField tries a field in a line of its own, since the library's errors do not say which one is wrong.
func isValidField(place int, field string) bool {
	if strings.Trim(field, ",") == "" || strings.Contains(field, "?") && place != dayField && place != weekdayField {
		return false
	}
	alone := slices.Repeat([]string{"*"}, len(cronFields))
	alone[place] = field
	_, err := lineParser.Parse("TZ=UTC " + strings.Join(alone, " "))
	return err == nil
}

var (
	weekdayNames = []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}
	// nthPattern has a day, and which of its kind in the month it is.
	nthPattern = regexp.MustCompile(`^(\w+)(?:#(\w)|L)$`)
	// spanPattern has a first day, a last one and a step.
	spanPattern = regexp.MustCompile(`^(\w+)(?:-(\w+))?(?:/([1-7]))?$`)
)

// weekdays writes a field's days out for the library, whose week has eight, since Sunday is both 0 and 7.
// It gives nothing for a field that it cannot read.
func weekdays(field string, isQuartz bool) string {
	var days []string
	for part := range strings.SplitSeq(strings.ToUpper(field), ",") {
		listed := listWeekdays(part, isQuartz)
		if listed == nil {
			return ""
		}
		days = append(days, listed...)
	}
	return strings.Join(days, ",")
}

func listWeekdays(part string, isQuartz bool) (days []string) {
	const week, saturday = 7, 6
	if part == "?" || strings.HasPrefix(part, "*") {
		return []string{part}
	}
	if part == "L" {
		return []string{weekdayNames[saturday]}
	}
	if nth := nthPattern.FindStringSubmatch(part); nth != nil {
		day, ok := weekday(nth[1], isQuartz)
		if !ok {
			return nil
		}
		return []string{weekdayNames[day%week] + "#" + cmp.Or(nth[2], "L")}
	}
	span := spanPattern.FindStringSubmatch(part)
	if span == nil {
		return nil
	}
	from, okFrom := weekday(span[1], isQuartz)
	to, okTo := weekday(cmp.Or(span[2], span[1]), isQuartz)
	step, _ := strconv.Atoi(cmp.Or(span[3], "1"))
	switch {
	case !okFrom || !okTo:
		return nil
	case span[2] == "" && span[3] != "":
		from %= week
		to = saturday
	case to < from:
		to += week
	}
	for day := from; day <= to; day += step {
		days = append(days, weekdayNames[day%week])
	}
	return days
}

// weekday counts from Sunday as 0. Outside Quartz, 7 is the Sunday that ends a week.
func weekday(text string, isQuartz bool) (int, bool) {
	if day := slices.Index(weekdayNames, text); day >= 0 {
		return day, true
	}
	day, err := strconv.Atoi(text)
	if isQuartz {
		return day - 1, err == nil && day >= 1 && day <= 7
	}
	return day, err == nil && day <= 7
}
