package bpmn_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

type flowableCase struct {
	File, Process, Test string
	Needs               []string
	Input               json.RawMessage
	Steps               []struct {
		Open                                      []string
		Complete, Trigger, Timer, Message, Signal string
		Vars                                      json.RawMessage
	}
	Ends    bool
	FailsAt string `json:"fails_at"`
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func (c flowableCase) script() (lines []string) {
	for _, step := range c.Steps {
		lines = append(lines, "open "+strings.Join(step.Open, " "))
		switch signal := cmp.Or(step.Trigger, step.Message, step.Signal); {
		case step.Complete != "":
			lines = append(lines, "do "+step.Complete+" "+string(step.Vars))
		case step.Timer != "":
			lines = append(lines, "fire "+step.Timer)
		case signal != "":
			lines = append(lines, "running", "signal "+signal)
		}
	}
	switch {
	case c.FailsAt != "":
		return append(lines, "failed "+c.FailsAt, "node "+c.FailsAt+" failed")
	case c.Ends:
		return append(lines, "completed")
	}
	return append(lines, "running")
}

func TestFlowableCases(t *testing.T) {
	folder := testbed.Corpus(t, "bpmn", "flowable")
	testbed.BothStores(t, func(t *testing.T, config engine.Config) {
		b := start(t, config)
		for _, list := range []string{"expected.json", "expected-events.json"} {
			var cases []flowableCase
			require.NoError(t, json.Unmarshal([]byte(read(t, filepath.Join(folder, list))), &cases))
			require.NotEmpty(t, cases)
			for _, c := range cases {
				t.Run(c.Test, func(t *testing.T) {
					for _, file := range append(c.Needs, c.File) {
						b.MustDeploy(read(t, filepath.Join(folder, file)))
					}
					p := &play{b: b, run: b.MustStart(c.Process, c.Input)}
					for _, line := range c.script() {
						p.follow(t, line)
					}
				})
			}
		}
	})
}

func TestExportsDeployAndRun(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(testbed.Corpus(t, "bpmn", "exports", "*.bpmn"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	b := start(t, engine.Config{})
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			run := b.MustEnd(b.MustStart(b.MustDeploy(read(t, path)), nil), wire.Completed)
			var completed int
			for _, node := range run.Nodes {
				if node.Status == wire.Completed {
					completed++
				}
			}
			require.GreaterOrEqual(t, completed, 5, "a start, an end and what lies between")
		})
	}
}

func TestFlowableServiceTasksBecomeTasks(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, engine.Config{NoBuiltins: true})
	for file, want := range map[string]wire.Task{
		"JavaServiceTaskTest.testJavaServiceDelegation":            {Type: "func", Ref: "org.flowable.examples.bpmn.servicetask.ToUppercase"},
		"ServiceTaskDelegateExpressionTest.testDelegateExpression": {Type: "func", Ref: "delegateBean"},
		"ExternalWorkerServiceTaskTest.testSimple":                 {Type: "simple", Ref: "simple"},
		"HttpServiceTaskTest.testGetWithVariableName":              {Type: "http", Ref: "http://localhost:9798/test"},
	} {
		b.MustStart(b.MustDeploy(read(t, testbed.Corpus(t, "bpmn", "flowable", file+".bpmn20.xml"))), nil)
		tasks, err := b.Fetch(t.Context(), client.Fetch{Type: want.Type, Max: 1, Wait: testbed.Patience})
		require.NoError(t, err)
		require.Len(t, tasks, 1)
		require.Equal(t, want.Ref, tasks[0].Ref)
	}
}
