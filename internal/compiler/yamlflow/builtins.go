package yamlflow

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/compiler/escape"
)

// defaultLookback is how long an event is kept for a wait that has not been reached.
const defaultLookback = time.Hour

func (p *parser) readSleep(node *plan.Node, with *yaml.Node, pl place) {
	if with == nil {
		return
	}
	s := p.section(with, "a sleep", "for", "until")
	switch duration, until := s.keys["for"], s.keys["until"]; {
	case (duration == nil) == (until == nil):
		p.fault(with, `a sleep needs either "for" or "until"`)
	case duration != nil && isLiteral(duration):
		p.duration(duration, 0)
	case until != nil && isLiteral(until):
		_, err := calendar.Reader(p.flow.Edition).Time(until.Value)
		p.check(until, err)
	}
	node.With = p.value(with, pl)
}

func (p *parser) readEmit(node *plan.Node, s section, pl place) {
	node.With = p.value(s.keys["with"], pl)
	ref := p.required(s, "ref")
	if ref == nil {
		return
	}
	node.Ref = p.template(ref, pl)
	if !strings.Contains(ref.Value, "${") {
		p.eventName(ref, false)
	} else if node.Ref.Is(plan.Template) {
		escape.AsSubject(node.Ref)
	}
}

func (p *parser) readWait(node *plan.Node, with *yaml.Node, pl place) {
	if with == nil {
		return
	}
	s := p.section(with, "a wait", "signal", "event", "match", "lookback")
	node.Listen = &plan.Listen{Signal: p.id(s.keys["signal"]), Delivery: plan.ToEachNode}
	if s.keys["event"] == nil {
		p.refuse(s, "is for waits on an event", "match", "lookback")
		if s.keys["signal"] == nil {
			p.fault(with, `a wait needs "signal" or "event"`)
		}
		return
	}
	node.Listen.Event = p.eventName(s.keys["event"], true)
	node.Listen.Lookback = p.duration(s.keys["lookback"], defaultLookback)
	match := p.pairs(s.keys["match"], "match")
	slices.SortFunc(match, func(a, b pair) int { return strings.Compare(a.key.Value, b.key.Value) })
	for _, entry := range match {
		node.Listen.Fields = append(node.Listen.Fields, entry.key.Value)
		node.Listen.Values = append(node.Listen.Values, p.value(entry.value, pl))
	}
}

func (p *parser) readHuman(node *plan.Node, with *yaml.Node, pl place) {
	evaluated := []string{"assignee", "users", "groups", "due", "remind", "escalate", "data"}
	s := p.section(with, "a human task", append([]string{"form"}, evaluated...)...)
	node.Fields = p.fields(s.keys["form"], "form")
	if due := s.keys["due"]; due == nil {
		p.refuse(s, `needs "due"`, "remind", "escalate")
	} else if isLiteral(due) {
		_, err := calendar.Reader(p.flow.Edition).Moment(due.Value, time.Time{})
		p.check(due, err)
	}
	if remind := s.keys["remind"]; remind != nil && isLiteral(remind) {
		p.period(remind, 0)
	}
	p.section(s.keys["escalate"], "escalate", "assignee", "users", "groups")
	node.With = plan.ObjectOf()
	for _, key := range evaluated {
		if s.keys[key] != nil {
			node.With.Args = append(node.With.Args, plan.Arg{Name: key, Expr: p.value(s.keys[key], pl)})
		}
	}
}

func (p *parser) readTable(node *plan.Node, with *yaml.Node, pl place) {
	if with == nil {
		return
	}
	s := p.section(with, "a decision table", "hit", "rules")
	node.Table = &plan.Table{Hit: p.choice(s.keys["hit"], "first", "unique", "collect")}
	for _, element := range elements(p.required(s, "rules")) {
		r := p.section(element, "a rule", "when", "then")
		node.Table.Rules = append(node.Table.Rules, plan.Rule{
			When: p.condition(r.keys["when"], pl),
			Then: p.value(p.required(r, "then"), pl),
		})
	}
}
