package trigger

import (
	"slices"
	"strconv"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/catalog"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/timer"
)

func timetableKey(flow string) string { return "Z/" + flow }

func cronSubject(flow string, trigger int) string { return flow + "/" + strconv.Itoa(trigger) }

// nextTime returns when a trigger fires after a time, or 0.
func nextTime(flow *plan.Flow, trigger *plan.Trigger, since, after int64) int64 {
	schedule, err := calendar.Reader(flow.Edition).Schedule(trigger.Schedule)
	if err != nil {
		return 0 // no compiler writes such a plan
	}
	next := schedule.Next(record.Time(since), record.Time(after))
	if next.IsZero() {
		return 0
	}
	return next.UnixMicro()
}

// Follow sets the timers of a version that has just become live.
func (t *Triggers) Follow(change *catalog.Change) {
	if change.Live == nil {
		return
	}
	table, now := state.Edit[timetable](t.State, timetableKey(change.Flow)), t.Turn.Now
	before, since := slices.Sorted(slices.Values(table.Next)), table.Since
	for i := range table.Next {
		t.Timers.Move(&table.Next[i], 0, timer.Cron, cronSubject(change.Flow, i))
	}
	*table = timetable{Since: now, Next: make([]int64, len(change.Live.Triggers))}
	for i, trigger := range change.Live.Triggers {
		if trigger.Schedule == nil || change.Disabled {
			continue
		}
		next := nextTime(change.Live, trigger, now, now)
		// A deploy that overtakes the tick does not lose a time that is due, if the new schedule has it too.
		stillDue := func(at int64) bool {
			return at != 0 && at <= now && nextTime(change.Live, trigger, since, at-1) == at
		}
		if due := slices.IndexFunc(before, stillDue); due >= 0 {
			next = before[due]
		}
		t.Timers.Move(&table.Next[i], next, timer.Cron, cronSubject(change.Flow, i))
	}
}

// FireCron starts a scheduled run. The next time counts from now, so those missed while no scheduler ran come to one.
func (t *Triggers) FireCron(due timer.Timer) {
	id, number, _ := strings.Cut(due.Subject, "/")
	index, _ := strconv.Atoi(number)
	event := &protocol.Event{Name: "cron", Time: record.Time(due.At)}
	flow, version, setAside := t.Catalog.Resolve(id, 0)
	if setAside != nil {
		t.Refusals.Add(id, event.Name, nil, nil, setAside)
		return
	}
	trigger, table := flow.Triggers[index], state.Edit[timetable](t.State, timetableKey(id))
	t.Timers.Move(&table.Next[index], nextTime(flow, trigger, table.Since, t.Turn.Now), timer.Cron, due.Subject)
	f := &firing{flow: flow, version: version, trigger: trigger, event: event, data: map[string]any{}, turn: t.Turn}
	if _, err := t.fire(f); err != nil {
		t.Refusals.Add(id, event.Name, nil, nil, err)
	}
}
