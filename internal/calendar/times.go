package calendar

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ParseTime is Time in the latest edition.
func ParseTime(text string) (time.Time, error) { return latest.Time(text) }

// Time reads ISO 8601's forms, those of mail and HTTP, and seconds or milliseconds since 1970.
// A time with no zone, or a bare date, is in UTC.
func (r Reader) Time(text string) (time.Time, error) {
	read := readTime
	if r == first {
		read = func(text string) (time.Time, bool) { return inLayouts(text, firstLayouts) }
	}
	if t, ok := read(text); ok {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write it like 2027-03-14T09:00:00Z", text)
}

var (
	// isoTimePattern has a date, a clock, an offset, and the name of a zone as Java writes it after an offset.
	isoTimePattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[T ](\d\d?:[\d:.,]+) ?(?:(Z|UTC|GMT|[+-][\d:]+)(?:\[.+\])?)?)?$`)
	// Fewer digits, or others, are more likely a count or a date such as 20270314.
	epochPattern = regexp.MustCompile(`^(\d{9,10}|\d{12,13})(\.\d+)?$`)

	isoLayouts = []string{
		"2006-01-02 15:04:05 Z07:00", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 Z07",
		"2006-01-02 15:04 Z07:00", "2006-01-02 15:04 Z0700", "2006-01-02 15:04 Z07",
	}
	// Names of zones such as CST mean different things in different places, so only UTC's are read.
	mailLayouts = []string{"Mon, 2 Jan 2006 15:04:05 -0700", time.RFC822Z, "Monday, 02-Jan-06 15:04:05 -0700"}
	namesOfUTC  = strings.NewReplacer("UTC", "+0000", "GMT", "+0000")
)

func readTime(text string) (time.Time, bool) {
	text = strings.TrimSpace(text)
	if epochPattern.MatchString(text) {
		t, err := ParseEpoch(text)
		return t, err == nil
	}
	parts := isoTimePattern.FindStringSubmatch(strings.ToUpper(text))
	if parts == nil {
		return inLayouts(namesOfUTC.Replace(text), mailLayouts)
	}
	clock := cmp.Or(parts[2], "00:00")
	offset := namesOfUTC.Replace(cmp.Or(parts[3], "Z"))
	return inLayouts(parts[1]+" "+clock+" "+offset, isoLayouts)
}

// inLayouts does without time.Parse, which gives the host's zone to a time that has its offset.
func inLayouts(text string, layouts []string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// ParseEpoch reads a number of seconds since 1970. One that would lie beyond the year 5000 counts milliseconds.
func ParseEpoch(number string) (time.Time, error) {
	const maxSeconds = 100_000_000_000
	whole, fraction, _ := strings.Cut(number, ".")
	count, err := strconv.ParseInt(whole, 10, 64)
	size := max(count, -count)
	at, unit := time.Unix(count, 0), "s"
	if size >= maxSeconds {
		at, unit = time.UnixMilli(count), "ms"
	}
	rest, errRest := time.ParseDuration("0." + fraction + unit)
	if err != nil || errRest != nil || size < 0 || size >= 1000*maxSeconds {
		return time.Time{}, fmt.Errorf("%.60s is not a time in seconds or milliseconds since 1970", number)
	}
	if strings.HasPrefix(whole, "-") {
		rest = -rest
	}
	return at.Add(rest).UTC(), nil
}

// Moment reads a time, or a duration that is counted from now.
func (r Reader) Moment(text string, now time.Time) (time.Time, error) {
	if t, err := r.Time(text); err == nil {
		return t, nil
	}
	duration, err := ParseDuration(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is neither a duration, like 2h, nor a time, like 2027-03-14T09:00:00Z", text)
	}
	return now.Add(duration), nil
}
