package bpmn

import (
	"cmp"
	"time"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
)

func (c call) times() calendar.Reader { return calendar.Reader(fixed[int](c, "edition")) }

// nextFiring is the zero time once a timer has run out.
func (c call) nextFiring() (time.Time, error) {
	text, textErr := c.text("text")
	end, endErr := c.text("end")
	if err := cmp.Or(textErr, endErr); err != nil {
		return time.Time{}, err
	}
	notation := plan.Notation(fixed[string](c, "notation"))
	timer, err := c.times().Timer(&plan.Schedule{Notation: notation, Text: text, End: end})
	fired, _ := c.scope.Value("fired").(int)
	if err != nil || timer.Count > 0 && fired >= timer.Count {
		return time.Time{}, err
	}
	return timer.Next(c.now(), c.now()), nil
}

// timerSleep gives the parameters of a timer's sleep.
func (c call) timerSleep() (any, error) {
	at, err := c.nextFiring()
	if at.IsZero() {
		return map[string]any{"for": calendar.MaxDuration.String()}, err
	}
	return map[string]any{"until": at.UTC().Format(time.RFC3339Nano)}, err
}

func (c call) timerRearms() (any, error) {
	at, err := c.nextFiring()
	return !at.IsZero(), err
}

// due gives a user task's due date as a time, or as it is if it cannot be read.
func (c call) due() (any, error) {
	text, err := c.text("text")
	if at, ok := c.times().Due(text, c.now()); ok {
		text = at.Format(time.RFC3339Nano)
	}
	return text, err
}
