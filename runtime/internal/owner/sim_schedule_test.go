package owner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/protocol"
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
	// tables has the timetable of each version.
	tables []timetable
	// calmAt is a time by which all that was due has had its chance to fire.
	calmAt time.Time
}

func (w *world) newSchedule() triggered {
	s, usual := &schedule{}, pick(w, timetables)
	s.switchboard = w.newSwitchboard(func(version int) (string, []string) {
		s.tables = append(s.tables, pick(w, []timetable{usual, pick(w, timetables)}))
		// The schedule's place among the triggers changes too.
		before := strings.Repeat("{event: never}, ", w.random.IntN(2))
		return fmt.Sprintf(`%s{cron: %q, timezone: America/New_York, input: {due: "${trigger.time}"}}`, before, s.tables[version-1].spec), nil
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
func (s *schedule) next(table timetable, after time.Time) time.Time {
	for at := after.Truncate(time.Second).Add(time.Second); at.Before(s.calmAt.Add(time.Minute)); at = at.Add(time.Second) {
		if table.fires(at) {
			return at
		}
	}
	return time.Time{}
}

// check follows the time that is due. Each run must be for that, however many have been missed since.
func (s *schedule) check(runs []*wire.Run, refused []wire.Refusal) {
	expect(len(refused) == 0, "scheduled starts were refused: %+v", refused)
	timeline := s.ask(protocol.FlowPartition(triggeredFlow), &protocol.Query{Flow: &protocol.FlowQuery{Flow: triggeredFlow}}).Source.Flow.Changes
	for _, run := range runs {
		timeline = append(timeline, wire.HistoryEvent{Time: run.Created, Input: run.Input})
	}
	slices.SortFunc(timeline, func(a, b wire.HistoryEvent) int { return a.Time.Compare(b.Time) })
	var (
		table    timetable
		due      time.Time
		disabled bool
	)
	for _, h := range timeline {
		switch h.Type {
		case "flow.deployed", "flow.switched":
			table = s.tables[must(strconv.Atoi(strings.TrimPrefix(h.Detail, "version ")))-1]
			if overtaken := !due.IsZero() && !due.After(h.Time) && table.fires(due); !overtaken && !disabled {
				due = s.next(table, h.Time)
			}
		case "flow.enabled":
			due, disabled = s.next(table, h.Time), false
		case "flow.disabled":
			expect(h.Time.Before(s.calmAt) || due.IsZero() || due.After(s.calmAt), "%q never fired for %v", table.spec, due)
			due, disabled = time.Time{}, true
		default:
			got := decoded[struct{ Due time.Time }](h.Input).Due
			expect(got.Equal(due) && !h.Time.Before(due), "at %v, %q fired for %v, and the model says %v", h.Time, table.spec, got, due)
			following := s.next(table, due)
			s.reach(missedTimes, !following.IsZero() && following.Before(h.Time))
			s.reach(skippedTime, table.spec == "30 2 * * *")
			due = s.next(table, h.Time)
		}
	}
}
