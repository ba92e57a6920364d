package native

import (
	"fmt"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// In version 2, date and duration read what the rest of a flow does.

// readingCost is the work of trying the forms that a time or a duration may have.
const readingCost = 10

func readDate(m *meter, args []any) (any, error) {
	if len(args) > 1 {
		return date(m, args)
	}
	if known, isTime := args[0].(time.Time); isTime {
		return known, nil
	}
	text, err := textToRead(m, args[0], "time")
	if err != nil {
		return nil, err
	}
	if isNumber(args[0]) {
		return calendar.ParseEpoch(text)
	}
	// A time of day is no moment, but can be compared with another.
	if clock, err := time.Parse(time.TimeOnly, text); err == nil {
		return clock, nil
	}
	return calendar.ParseTime(text)
}

func readDuration(m *meter, args []any) (any, error) {
	if known, isDuration := args[0].(time.Duration); isDuration {
		return known, nil
	}
	text, err := textToRead(m, args[0], "duration")
	if err != nil {
		return nil, err
	}
	if length, isNegative := strings.CutPrefix(text, "-"); isNegative {
		duration, err := calendar.ParseDuration(length)
		return -duration, err
	}
	return calendar.ParseDuration(text)
}

func textToRead(m *meter, value any, what string) (string, error) {
	const longest = 200
	if _, isText := value.(string); isText || isNumber(value) {
		if text, err := jsonvalue.Text(value); err == nil && len(text) <= longest {
			return text, m.spend(readingCost)
		}
	}
	return "", fmt.Errorf("%s is not a %s", jsonvalue.Describe(value), what)
}
