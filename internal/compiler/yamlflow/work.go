package yamlflow

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler/defaults"
	"github.com/braidflow/braid/internal/compiler/escape"
)

// workKeys say what a node does, as opposed to where it stands in a graph.
var workKeys = []string{
	"type", "ref", "with", "name", "description", "retry", "timeout", "queue_timeout", "on_error", "rate", "cache",
}

var builtinTasks = []string{"func", "http", "mq"}

var builtinKinds = map[string]plan.Kind{
	"set": plan.Set, "sleep": plan.Sleep, "wait": plan.Wait,
	"flow": plan.Child, "human": plan.Human, "decide": plan.Decide, "emit": plan.Emit,
}

// builtinKind is empty for a type that workers run, as "emit" was in the first edition.
func (p *parser) builtinKind(name string) plan.Kind {
	if name == "emit" && p.flow.Edition == plan.FirstEdition {
		return ""
	}
	return builtinKinds[name]
}

func (p *parser) readWork(node *plan.Node, s section, pl place) {
	node.Name = p.text(s.keys["name"])
	node.Description = p.text(s.keys["description"])
	node.Type = p.id(p.required(s, "type"))
	node.Kind = cmp.Or(p.builtinKind(node.Type), plan.Task)
	// Otherwise it would be a type of the user's own, and wait for ever for its worker.
	lower := strings.ToLower(node.Type)
	if lower != node.Type && (p.builtinKind(lower) != "" || slices.Contains(builtinTasks, lower)) {
		p.fault(s.keys["type"], "write the type %q in lower case", node.Type)
	}
	p.readPolicies(node, s, pl)

	with := s.keys["with"]
	if node.Kind != plan.Task {
		p.refuse(s, "is for nodes that wait for a worker", "queue_timeout")
		if node.Kind != plan.Child && node.Kind != plan.Emit {
			p.refuse(s, "means nothing to a "+node.Type+" node", "ref")
		}
	}
	switch node.Kind {
	case plan.Task:
		pl.secrets = true
		p.readTask(node, s, pl)
	case plan.Child:
		if ref := p.required(s, "ref"); ref != nil {
			node.Ref = p.template(ref, pl)
			if !strings.Contains(ref.Value, "${") {
				p.id(ref)
			}
		}
		node.With = p.value(with, pl)
	case plan.Emit:
		p.readEmit(node, s, pl)
	case plan.Sleep:
		p.readSleep(node, p.required(s, "with"), pl)
	case plan.Wait:
		p.readWait(node, p.required(s, "with"), pl)
	case plan.Human:
		p.readHuman(node, with, pl)
	case plan.Decide:
		p.readTable(node, p.required(s, "with"), pl)
	default:
		node.With = p.value(with, pl)
	}
}

func (p *parser) readPolicies(node *plan.Node, s section, pl place) {
	node.Timeout = p.period(s.keys["timeout"], 0)
	node.QueueTimeout = p.period(s.keys["queue_timeout"], 0)
	node.ContinueOnError = p.choice(s.keys["on_error"], "fail", "continue") == "continue"
	if s.keys["retry"] != nil {
		r := p.section(s.keys["retry"], "retry", "attempts", "delay", "backoff", "max_delay")
		node.Retry = plan.Retry{
			Attempts: p.count(r.keys["attempts"], defaults.Retry.Attempts),
			Delay:    p.duration(r.keys["delay"], defaults.Retry.Delay),
			Backoff:  p.factor(r.keys["backoff"], defaults.Retry.Backoff),
		}
		node.Retry.MaxDelay = p.duration(r.keys["max_delay"], max(defaults.Retry.MaxDelay, node.Retry.Delay))
	}
	if s.keys["rate"] != nil {
		r := p.section(s.keys["rate"], "rate", "key", "limit", "per")
		node.Rate = &plan.Rate{
			Key:   p.key(r.keys["key"], pl),
			Limit: p.count(p.required(r, "limit"), 1),
			Per:   p.period(p.required(r, "per"), 0),
		}
	}
	if s.keys["cache"] != nil {
		c := p.section(s.keys["cache"], "cache", "key", "for")
		node.Cache = &plan.Cache{Key: p.key(c.keys["key"], pl), For: p.period(p.required(c, "for"), 0)}
	}
}

func (p *parser) factor(node *yaml.Node, fallback float64) float64 {
	if node == nil {
		return fallback
	}
	var factor float64
	switch n := scalarIn(plan.FirstEdition, node).(type) { // which rounds a long fraction
	case int:
		factor = float64(n)
	case float64:
		factor = n
	}
	if factor < 1 {
		p.fault(node, "expected a number of at least 1, not %q", node.Value)
	}
	return factor
}

func (p *parser) readTask(node *plan.Node, s section, pl place) {
	ref, with := s.keys["ref"], s.keys["with"]
	if slices.Contains(builtinTasks, node.Type) && p.required(s, "ref") != nil && scalar(ref) == "" {
		p.fault(ref, "the ref is empty")
	}
	node.With = p.value(with, pl)
	var options section
	if known := taskOptions[node.Type]; known != nil && with != nil && with.Kind != yaml.ScalarNode {
		options = p.section(with, "the parameters of an "+node.Type+" node", known...)
		if mode := options.keys["mode"]; mode != nil && isLiteral(mode) {
			p.choice(mode, taskModes[node.Type]...)
		}
		p.escapeBody(node, options)
		p.checkSave(options)
		p.checkAccept(options.keys["accept"])
	}
	if ref == nil {
		return
	}
	template := p.template(ref, pl)
	node.Ref = template.Simplified()
	switch node.Type {
	case "http":
		if options.keys["connection"] != nil {
			p.check(ref, escape.AsPath(template))
		} else if p.check(ref, escape.AsURL(template)) && !strings.HasPrefix(ref.Value, "${") {
			p.checkURL(ref)
		}
	case "mq":
		escape.AsSubject(template)
	}
}

var (
	taskOptions = map[string][]string{
		"http": {"method", "headers", "query", "body", "mode", "connection", "save", "accept"},
		"mq":   {"body", "headers", "mode", "connection", "key"},
	}
	taskModes = map[string][]string{"http": {"request", "callback"}, "mq": {"publish", "request", "callback"}}
)

func (p *parser) checkSave(options section) {
	save, mode := options.keys["save"], options.keys["mode"]
	if save != nil && isLiteral(save) && p.flag(save) && mode != nil && mode.Value == "callback" {
		p.fault(save, `"save" does not go with mode: callback, whose output is what the service reports`)
	}
}

func (p *parser) checkAccept(accept *yaml.Node) {
	if accept == nil || !isLiteral(accept) {
		return
	}
	isNoStatus := func(item *yaml.Node) bool {
		status, _ := scalar(item).(int)
		return isLiteral(item) && (status < 100 || status > 599)
	}
	if accept.Kind != yaml.SequenceNode || slices.ContainsFunc(accept.Content, isNoStatus) {
		p.fault(accept, `"accept" is a list of HTTP statuses, such as [404]`)
	}
}

func isLiteral(node *yaml.Node) bool { return !strings.Contains(node.Value, "${") }

func (p *parser) checkURL(ref *yaml.Node) {
	scheme, _, _ := strings.Cut(strings.ToLower(ref.Value), "://")
	parsed, err := url.Parse(ref.Value)
	if scheme != "http" && scheme != "https" || isLiteral(ref) && (err != nil || parsed.Host == "") {
		p.fault(ref, "%q is not a URL; begin it with http:// or https://, or name a connection", ref.Value)
	}
}
