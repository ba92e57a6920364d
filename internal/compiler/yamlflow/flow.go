// Package yamlflow compiles DAGs and state machines written in YAML or JSON.
package yamlflow

import (
	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler/defaults"
)

// Parse compiles a flow. Its error is a definitions.Faults.
func Parse(edition plan.Edition, text string) (*plan.Flow, error) {
	document, err := readDocument(text, `a flow needs "flow" and "nodes"`)
	if err != nil {
		return nil, err
	}
	digest, err := expand(edition, document)
	if err != nil {
		return nil, err
	}
	p := &parser{flow: &plan.Flow{Digest: digest, Edition: edition, Form: plan.DAG}}
	p.readFlow(document.Content[0])
	if err := p.faults.Err(); err != nil {
		return nil, err
	}
	return p.flow, nil
}

var (
	beforeRun = place{names: []string{"input", "run"}}
	inRun     = beforeRun.plus("nodes", "errors")
)

func (p *parser) readFlow(root *yaml.Node) {
	s := p.section(root, "a flow", "flow", "name", "description", "inputs", "triggers", "concurrency", "timeout",
		"priority", "output", "nodes", "initial", "states", "transitions")
	flow := p.flow
	flow.ID = p.id(p.required(s, "flow"))
	flow.Name = p.text(s.keys["name"])
	flow.Description = p.text(s.keys["description"])
	flow.Inputs = p.fields(s.keys["inputs"], "inputs")
	flow.Timeout = p.period(s.keys["timeout"], 0)
	if priority := p.choice(s.keys["priority"], "normal", "high", "low"); priority != "normal" {
		flow.Priority = priority
	}
	for i, trigger := range elements(s.keys["triggers"]) {
		if i == definitions.MaxTriggers {
			p.fault(trigger, "a flow has at most %d triggers; use wildcards, or more flows", definitions.MaxTriggers)
			break
		}
		flow.Triggers = append(flow.Triggers, p.trigger(trigger))
	}
	if node := s.keys["concurrency"]; node != nil {
		c := p.section(node, "concurrency", "key", "limit", "overflow")
		flow.Concurrency = &plan.Concurrency{
			Key:      p.key(c.keys["key"], beforeRun),
			Limit:    p.count(c.keys["limit"], 1),
			Overflow: plan.Overflow(p.choice(c.keys["overflow"], "queue", "skip", "replace")),
		}
	}

	var order *ancestry
	if s.keys["states"] != nil || s.keys["initial"] != nil {
		p.refuse(s, "cannot be combined with states", "nodes")
		p.readMachine(s)
		flow.Output = p.value(s.keys["output"], inMachine)
	} else {
		p.refuse(s, `needs "states" and "initial"`, "transitions")
		flow.UndoOnFailure = true
		order = p.readDAG(p.required(s, "nodes"))
		flow.Output = p.value(s.keys["output"], inRun)
	}
	defaults.Fill(flow)
	flow.Link()
	p.checkReferences(order)
}
