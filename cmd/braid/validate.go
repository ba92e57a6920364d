package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/cmd/braid/internal/diagram"
	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/names"
)

// A verdict is what validate says of one file.
type verdict struct {
	File   string             `json:"file"`
	Valid  bool               `json:"valid"`
	Flows  []string           `json:"flows"`
	Errors definitions.Faults `json:"errors"`
}

func (a *app) validateCommand() *cobra.Command {
	var asJSON bool
	const short = "Check flow files, or folders of them, and list every fault"
	cmd := newCommand("validate FILE...", short, func(_ *cobra.Command, args []string) error {
		paths, err := expand(args, isFlowFile)
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			return noFlowFiles(args)
		}
		var verdicts []verdict
		var faults error
		for _, path := range paths {
			file, err := loadFile(path)
			found := judge(file, err)
			verdicts = append(verdicts, found)
			faults = errors.Join(faults, err)
			if found.Valid && !asJSON {
				a.out.Linef("%s: ok (%s)", path, strings.Join(found.Flows, ", "))
			}
		}
		if asJSON {
			a.out.JSON(map[string]any{"valid": faults == nil, "files": verdicts})
		}
		return faults
	})
	jsonFlag(cmd, &asJSON)
	return cmd
}

func noFlowFiles(folders []string) error {
	return fmt.Errorf("there is no flow file in %s", strings.Join(folders, ", "))
}

func judge(file flowFile, err error) verdict {
	found := verdict{File: file.path, Valid: err == nil, Flows: []string{}, Errors: definitions.Faults{}}
	for _, flow := range file.flows {
		found.Flows = append(found.Flows, flow.ID)
	}
	if located, ok := errors.AsType[fileFaults](err); ok {
		found.Errors = located.faults
	} else if err != nil {
		found.Errors = definitions.Faults{{Line: 1, Column: 1, Message: err.Error()}}
	}
	return found
}

func (a *app) graphCommand() *cobra.Command {
	var format, id string
	cmd := newCommand("graph FILE", "Print a flow as a Mermaid or DOT diagram", func(_ *cobra.Command, args []string) error {
		draw := map[string]func(*plan.Flow) string{"mermaid": diagram.Mermaid, "dot": diagram.DOT}[strings.ToLower(format)]
		if draw == nil {
			return fmt.Errorf("--format is mermaid or dot, not %q", format)
		}
		file, err := loadFile(args[0])
		if err != nil {
			return err
		}
		flow, err := file.pick(id)
		if err == nil {
			a.out.Text(draw(flow))
		}
		return err
	})
	cmd.Flags().StringVar(&format, "format", "mermaid", "mermaid or dot")
	pickFlag(cmd, &id)
	return cmd
}

func pickFlag(cmd *cobra.Command, id *string) {
	cmd.Flags().StringVar(id, "flow", "", "which flow, in a BPMN file that holds several (default: the first)")
}

func (f flowFile) pick(id string) (*plan.Flow, error) {
	var ids []string
	for _, flow := range f.flows {
		if id == "" || id == flow.ID {
			return flow, nil
		}
		ids = append(ids, flow.ID)
	}
	return nil, fmt.Errorf("%s does not define the flow %q%s", f.path, id, names.Suggest(id, ids))
}
