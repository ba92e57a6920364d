package flowfile

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions"
)

// defaultWithin bounds how long an incomplete set of events is kept.
const defaultWithin = 24 * time.Hour

var inTrigger = place{names: []string{"event", "trigger"}}

func (p *parser) trigger(node *yaml.Node) *definitions.Trigger {
	s := p.section(node, "a trigger", "event", "cron", "timezone", "all", "stream", "when", "key", "input", "debounce")
	trigger := &definitions.Trigger{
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
		trigger.Debounce = &definitions.Debounce{Key: p.key(d.keys["key"], inTrigger), Quiet: p.period(p.required(d, "quiet"), 0)}
		// Without a bound, a steady stream of events would never start a run.
		trigger.Debounce.Max = p.period(d.keys["max"], min(max(10*trigger.Debounce.Quiet, time.Minute), definitions.MaxDuration))
	}
	return trigger
}

func (p *parser) eventName(node *yaml.Node, wildcards bool) string {
	p.check(node, definitions.CheckEventName(node.Value, wildcards))
	return node.Value
}

func (p *parser) schedule(s section) definitions.Schedule {
	name := p.text(s.keys["timezone"])
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		p.fault(s.keys["timezone"], "unknown time zone %q; use a name like Europe/Berlin", name)
		zone = time.UTC
	}
	schedule, err := definitions.ParseCron(p.text(s.keys["cron"]), zone)
	p.check(s.keys["cron"], err)
	return schedule
}

func (p *parser) readAll(trigger *definitions.Trigger, node *yaml.Node) {
	s := p.section(node, "all", "events", "key", "within")
	trigger.All = &definitions.All{Key: p.key(s.keys["key"], inTrigger), Within: p.period(s.keys["within"], defaultWithin)}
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
