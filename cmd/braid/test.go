package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/runtime/flowtest"
)

type testResult struct {
	File string `json:"file"`
	flowtest.Case
}

func (a *app) testCommand() *cobra.Command {
	var asJSON bool
	const short = "Run flows against mocks on a virtual clock"
	cmd := newCommand("test [FILE...]", short, func(_ *cobra.Command, args []string) error {
		paths, err := findTests(args)
		if err != nil {
			return err
		}
		results := []testResult{}
		failed := 0
		var faults error
		for _, path := range paths {
			report, err := flowtest.RunFile(path)
			if err != nil {
				faults = errors.Join(faults, inFile(path, err))
				continue
			}
			for _, each := range report.Cases {
				results = append(results, testResult{path, each})
				if len(each.Failures) > 0 {
					failed++
				}
			}
		}
		if asJSON {
			a.out.JSON(map[string]any{"passed": failed == 0 && faults == nil, "cases": results})
		} else if len(results) > 0 {
			a.showTests(results, failed)
		}
		if faults == nil && failed > 0 {
			return errReported
		}
		return faults
	})
	cmd.Long = `Run flows against mocks on a virtual clock, with no server.

The tests of NAME.yaml are in NAME.test.yaml. Name either file or a folder; the default is this folder.
"braid init" writes an example.`
	jsonFlag(cmd, &asJSON)
	return cmd
}

// findTests takes a flow file to mean the test file beside it.
func findTests(args []string) ([]string, error) {
	if len(args) == 0 {
		args = []string{"."}
	}
	paths, err := expand(args, isTestFile)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("there is no *.test.yaml file in %s", strings.Join(args, ", "))
	}
	for i, path := range paths {
		if isTestFile(path) {
			continue
		}
		if _, err := loadFile(path); err == nil {
			paths[i] = strings.TrimSuffix(strings.TrimSuffix(path, filepath.Ext(path)), ".bpmn20") + ".test.yaml"
		}
	}
	return distinct(paths), err
}

func (a *app) showTests(results []testResult, failed int) {
	for _, result := range results {
		verdict := "ok  "
		if len(result.Failures) > 0 {
			verdict = "FAIL"
		}
		a.out.Linef("%s %s: %s", verdict, result.File, result.Name)
		for _, failure := range result.Failures {
			a.out.Linef("     %s", failure)
		}
	}
	a.out.Linef("%d passed, %d failed", len(results)-failed, failed)
}
