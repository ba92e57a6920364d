package flowfile

import (
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
)

// workKeys say what a node does, as opposed to where it stands in a graph.
var workKeys = []string{"type", "ref", "with", "name", "description", "retry", "timeout", "queue_timeout", "on_error", "rate", "cache"}

var builtinTasks = []string{"func", "http", "mq"}

var builtinKinds = map[string]definitions.Kind{
	"set": definitions.Set, "sleep": definitions.Sleep, "wait": definitions.Wait,
	"flow": definitions.Child, "human": definitions.Human, "decide": definitions.Decide,
}

func (p *parser) readWork(node *definitions.Node, s section, pl place) {
	node.Name, node.Description = p.text(s.keys["name"]), p.text(s.keys["description"])
	node.Type = p.id(p.required(s, "type"))
	node.Kind = builtinKinds[node.Type]
	// Otherwise it would be a type of the user's own, and wait for ever for its worker.
	if lower := strings.ToLower(node.Type); lower != node.Type && (builtinKinds[lower] != definitions.Task || slices.Contains(builtinTasks, lower)) {
		p.fault(s.keys["type"], "write the type %q in lower case", node.Type)
	}
	p.readPolicies(node, s, pl)

	with := s.keys["with"]
	if node.Kind != definitions.Task {
		p.refuse(s, "is for nodes that wait for a worker", "queue_timeout")
		if node.Kind != definitions.Child {
			p.refuse(s, "means nothing to a "+node.Type+" node", "ref")
		}
	}
	switch node.Kind {
	case definitions.Task:
		pl.secrets = true
		p.readTask(node, s, pl)
	case definitions.Child:
		if ref := p.required(s, "ref"); ref != nil {
			node.Ref = p.template(ref, pl)
			if !strings.Contains(ref.Value, "${") {
				p.id(ref)
			}
		}
		node.With = p.value(with, pl)
	case definitions.Sleep:
		p.readSleep(node, p.required(s, "with"), pl)
	case definitions.Wait:
		p.readWait(node, p.required(s, "with"), pl)
	case definitions.Human:
		p.readHuman(node, with, pl)
	case definitions.Decide:
		p.readTable(node, p.required(s, "with"), pl)
	default:
		node.With = p.value(with, pl)
	}
}

func (p *parser) readPolicies(node *definitions.Node, s section, pl place) {
	node.Timeout, node.QueueTimeout = p.period(s.keys["timeout"], 0), p.period(s.keys["queue_timeout"], 0)
	node.ContinueOnError = p.choice(s.keys["on_error"], "fail", "continue") == "continue"
	if s.keys["retry"] != nil {
		r, defaults := p.section(s.keys["retry"], "retry", "attempts", "delay", "backoff", "max_delay"), definitions.DefaultRetry
		node.Retry = definitions.Retry{
			Attempts: p.count(r.keys["attempts"], defaults.Attempts),
			Delay:    p.duration(r.keys["delay"], defaults.Delay),
			Backoff:  p.factor(r.keys["backoff"], defaults.Backoff),
		}
		node.Retry.MaxDelay = p.duration(r.keys["max_delay"], max(defaults.MaxDelay, node.Retry.Delay))
	}
	if s.keys["rate"] != nil {
		r := p.section(s.keys["rate"], "rate", "key", "limit", "per")
		node.Rate = &definitions.Rate{Key: p.key(r.keys["key"], pl), Limit: p.count(p.required(r, "limit"), 1), Per: p.period(p.required(r, "per"), 0)}
	}
	if s.keys["cache"] != nil {
		c := p.section(s.keys["cache"], "cache", "key", "for")
		node.Cache = &definitions.Cache{Key: p.key(c.keys["key"], pl), For: p.period(p.required(c, "for"), 0)}
	}
}

func (p *parser) factor(node *yaml.Node, fallback float64) float64 {
	if node == nil {
		return fallback
	}
	var factor float64
	switch n := scalar(node).(type) {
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

func (p *parser) readTask(node *definitions.Node, s section, pl place) {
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
	}
	if ref == nil {
		return
	}
	template := p.template(ref, pl)
	node.Ref = template
	if text, ok := template.Literal(); ok {
		node.Ref = expression.Constant{Value: text}
	}
	switch node.Type {
	case "http":
		if options.keys["connection"] != nil {
			p.check(ref, template.EscapeAsPath())
		} else if p.check(ref, template.EscapeAsURL()) && !strings.HasPrefix(ref.Value, "${") {
			p.checkURL(ref)
		}
	case "mq":
		template.EscapeAsSubject()
	}
}

var (
	taskOptions = map[string][]string{
		"http": {"method", "headers", "query", "body", "mode", "connection"},
		"mq":   {"body", "headers", "mode", "connection", "key"},
	}
	taskModes = map[string][]string{"http": {"request", "callback"}, "mq": {"publish", "request", "callback"}}
)

func isLiteral(node *yaml.Node) bool { return !strings.Contains(node.Value, "${") }

func (p *parser) checkURL(ref *yaml.Node) {
	scheme, _, _ := strings.Cut(strings.ToLower(ref.Value), "://")
	parsed, err := url.Parse(ref.Value)
	if scheme != "http" && scheme != "https" || isLiteral(ref) && (err != nil || parsed.Host == "") {
		p.fault(ref, "%q is not a URL; begin it with http:// or https://, or name a connection", ref.Value)
	}
}
