package scheduler

import (
	"slices"
	"strconv"
	"strings"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

func cronSubject(flow string, trigger int) string { return flow + "/" + strconv.Itoa(trigger) }

// scheduleCrons sets the timers of the version that has just become live.
func (c *Core) scheduleCrons(stored *record.Flow, flow *definitions.Flow) {
	before, since := slices.Sorted(slices.Values(stored.Crons)), asTime(stored.Since)
	for i := range stored.Crons {
		c.moveTimer(&stored.Crons[i], 0, cronTimer, cronSubject(flow.ID, i))
	}
	stored.Crons, stored.Since = make([]int64, len(flow.Triggers)), c.now
	for i, trigger := range flow.Triggers {
		if trigger.Schedule == nil || stored.Disabled {
			continue
		}
		// A deploy that overtakes the tick does not lose a time that is due, if the new schedule has it too.
		if due := slices.IndexFunc(before, func(at int64) bool {
			return at != 0 && at <= c.now && trigger.Schedule.Next(since, asTime(at-1)).Equal(asTime(at))
		}); due >= 0 {
			c.moveTimer(&stored.Crons[i], before[due], cronTimer, cronSubject(flow.ID, i))
		} else {
			c.scheduleCron(stored, flow, i)
		}
	}
}

// scheduleCron counts from now, so the times missed while no scheduler ran come to one run.
func (c *Core) scheduleCron(stored *record.Flow, flow *definitions.Flow, trigger int) {
	var at int64
	if next := flow.Triggers[trigger].Schedule.Next(asTime(stored.Since), asTime(c.now)); !next.IsZero() {
		at = next.UnixMicro()
	}
	c.moveTimer(&stored.Crons[trigger], at, cronTimer, cronSubject(flow.ID, trigger))
}

func (c *Core) fireCron(at int64, subject string) {
	id, number, _ := strings.Cut(subject, "/")
	trigger, _ := strconv.Atoi(number)
	stored := c.editFlow(id)
	flow := c.flow(id, stored.Live)
	c.scheduleCron(stored, flow, trigger)
	event := &wire.Event{Name: "cron", Time: asTime(at)}
	if _, err := c.pull(flow, stored.Live, flow.Triggers[trigger], "", event, triggerScope(event, map[string]any{})); err != nil {
		c.refuse(id, event.Name, nil, err)
	}
}
