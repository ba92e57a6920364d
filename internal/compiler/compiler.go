// Package compiler turns a flow file of any form into plans.
// It runs before a deploy is logged, and never in the scheduler's core.
package compiler

import (
	"fmt"
	"strings"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler/bpmn"
	"github.com/braidflow/braid/internal/compiler/yamlflow"
)

// Flows compiles a file. Its error is a definitions.Faults.
func Flows(source []byte) ([]*plan.Flow, error) { return flowsIn(plan.LatestEdition, source) }

func flowsIn(edition plan.Edition, source []byte) ([]*plan.Flow, error) {
	if len(source) > definitions.MaxFileSize {
		return nil, wholeFile("the file is larger than %d MiB", definitions.MaxFileSize>>20)
	}
	text, err := Text(source)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		return bpmn.Parse(edition, text)
	}
	flow, err := yamlflow.Parse(edition, text)
	if err != nil {
		return nil, err
	}
	return []*plan.Flow{flow}, nil
}

// Flow compiles a file, and returns the flow in it that has an id.
func Flow(id string, source []byte) (*plan.Flow, error) {
	return FlowIn(plan.LatestEdition, id, source)
}

// FlowIn is Flow for a file that was deployed under an edition, and must keep that meaning.
func FlowIn(edition plan.Edition, id string, source []byte) (*plan.Flow, error) {
	flows, err := flowsIn(edition, source)
	if err != nil {
		return nil, err
	}
	for _, flow := range flows {
		if flow.ID == id {
			return flow, nil
		}
	}
	return nil, wholeFile("the file does not define the flow %q", id)
}

func wholeFile(format string, args ...any) error {
	return definitions.Faults{{Line: 1, Column: 1, Message: fmt.Sprintf(format, args...)}}
}
