package owner

import (
	"fmt"
	"slices"
	"time"

	"github.com/braidflow/braid/runtime/wire"
)

// A timetable is a schedule in New York, with the seconds at which it fires around a change of the clocks.
type timetable struct {
	spec  string
	fires func(time.Time) bool
}

var timetables = []timetable{
	{"* * * * * *", func(time.Time) bool { return true }},
	{"@every 3s", func(at time.Time) bool { return at.Unix()%3 == 0 }},
	// The clocks skip this time in spring.
	{"30 2 * * *", springForward.Equal},
	// This hour ends at both changes, and its repeat in autumn does not count.
	{"*/2 * 1 * * *", func(at time.Time) bool {
		return at.Second()%2 == 0 && (at.Before(springForward) || at.Month() == time.November && at.Before(fallBack))
	}},
}

type schedule struct {
	*switchboard
	timetable
	// calmAt is a time by which all that was due has had its chance to fire.
	calmAt time.Time
}

func (w *world) newSchedule() triggered {
	s := &schedule{timetable: pick(w, timetables)}
	s.switchboard = w.newSwitchboard(func(int) (string, []string) {
		return fmt.Sprintf(`{cron: %q, timezone: America/New_York, input: {due: "${trigger.time}"}}`, s.spec), nil
	})
	return s
}

func (s *schedule) act() {
	if s.chance(15) {
		s.change()
	} else {
		s.now = s.now.Add(100 * time.Millisecond)
	}
}

func (s *schedule) stop() {
	s.calmAt = s.now
	s.drain()
	s.disable(true)
}

// next returns the first time after another, or the zero time if none comes while the flow may be enabled.
func (s *schedule) next(after time.Time) time.Time {
	for at := after.Truncate(time.Second).Add(time.Second); at.Before(s.calmAt.Add(time.Minute)); at = at.Add(time.Second) {
		if s.fires(at) {
			return at
		}
	}
	return time.Time{}
}

// check follows the time that is due. Each run must be for that, however many have been missed since.
func (s *schedule) check(runs []*wire.Run, refused []wire.Refusal) {
	expect(len(refused) == 0, "scheduled starts were refused: %+v", refused)
	timeline := s.ask(wire.FlowPartition(triggeredFlow), &wire.Query{Flow: &wire.FlowQuery{Flow: triggeredFlow}}).Source.Flow.Changes
	for _, run := range runs {
		timeline = append(timeline, wire.Happening{Time: run.Created, Input: run.Input})
	}
	slices.SortFunc(timeline, func(a, b wire.Happening) int { return a.Time.Compare(b.Time) })
	due := s.next(timeline[0].Time)
	for _, h := range timeline {
		switch h.Type {
		case "flow.enabled":
			due = s.next(h.Time)
		case "flow.disabled":
			expect(h.Time.Before(s.calmAt) || due.IsZero() || due.After(s.calmAt), "%q never fired for %v", s.spec, due)
			due = time.Time{}
		case "":
			got := decoded[struct{ Due time.Time }](h.Input).Due
			expect(got.Equal(due) && !h.Time.Before(due), "at %v, %q fired for %v, and the model says %v", h.Time, s.spec, got, due)
			following := s.next(due)
			s.reach(missedTimes, !following.IsZero() && following.Before(h.Time))
			s.reach(skippedTime, s.spec == "30 2 * * *")
			due = s.next(h.Time)
		}
	}
}
