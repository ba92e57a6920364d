package yamlflow

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/names"
)

// defaultWithin bounds how long an incomplete set of events is kept.
const defaultWithin = 24 * time.Hour

var inTrigger = place{names: []string{"event", "trigger"}}

func (p *parser) trigger(node *yaml.Node) *plan.Trigger {
	s := p.section(node, "a trigger", "event", "cron", "timezone", "all", "stream", "when", "key", "input", "debounce")
	trigger := &plan.Trigger{
		Stream: p.text(s.keys["stream"]),
		When:   p.condition(s.keys["when"], inTrigger),
		Key:    p.key(s.keys["key"], inTrigger),
		Input:  p.value(s.keys["input"], inTrigger),
	}
	if strings.ContainsAny(trigger.Stream, " \t\r\n.*>/\\") {
		p.fault(s.keys["stream"], "%q cannot be the name of a JetStream stream", trigger.Stream)
	}
	switch {
	case s.keys["cron"] != nil:
		p.refuse(s, "cannot be combined with cron", "event", "all", "stream", "debounce")
		trigger.Schedule = p.schedule(s)
	case s.keys["all"] != nil:
		p.refuse(s, "cannot be combined with all", "event", "debounce", "timezone")
		p.readAll(trigger, s.keys["all"])
	case s.keys["event"] != nil:
		p.refuse(s, "is for cron triggers", "timezone")
		trigger.Events = []string{p.eventName(s.keys["event"], true)}
	case node.Kind == yaml.MappingNode:
		p.fault(node, `a trigger needs "event", "cron" or "all"`)
	}
	if s.keys["debounce"] != nil {
		p.refuse(s, "cannot be combined with debounce, which has a key of its own", "key")
		d := p.section(s.keys["debounce"], "debounce", "key", "quiet", "max")
		trigger.Debounce = &plan.Debounce{Key: p.key(d.keys["key"], inTrigger), Quiet: p.period(p.required(d, "quiet"), 0)}
		// Without a bound, a steady stream of events would never start a run.
		trigger.Debounce.Max = p.period(d.keys["max"], min(max(10*trigger.Debounce.Quiet, time.Minute), calendar.MaxDuration))
	}
	return trigger
}

func (p *parser) eventName(node *yaml.Node, wildcards bool) string {
	p.check(node, names.CheckEventName(node.Value, wildcards))
	return node.Value
}

func (p *parser) schedule(s section) *plan.Schedule {
	schedule := &plan.Schedule{Notation: plan.Cron, Text: p.text(s.keys["cron"]), Zone: p.text(s.keys["timezone"])}
	if _, err := calendar.Zone(schedule.Zone); err != nil {
		p.fault(s.keys["timezone"], "unknown time zone %q; use a name like Europe/Berlin", schedule.Zone)
		schedule.Zone = ""
	}
	_, err := calendar.Reader(p.flow.Edition).Schedule(schedule)
	p.check(s.keys["cron"], err)
	return schedule
}

func (p *parser) readAll(trigger *plan.Trigger, node *yaml.Node) {
	s := p.section(node, "all", "events", "key", "within")
	trigger.All = &plan.All{Key: p.key(s.keys["key"], inTrigger), Within: p.period(s.keys["within"], defaultWithin)}
	events := p.required(s, "events")
	for _, event := range elements(events) {
		if slices.Contains(trigger.Events, event.Value) {
			p.fault(event, "%q is listed twice", event.Value)
		}
		trigger.Events = append(trigger.Events, p.eventName(event, true))
	}
	if events != nil && trigger.Events == nil {
		p.fault(events, "list the events that must all come")
	}
}
