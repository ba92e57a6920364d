package formats

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

var write = flag.Bool("write", false, "add the present format's backup, or with -release its folders; released ones are never written again")

var flows = []string{`
flow: dag
triggers: [{event: arrived, key: "${event.key}"}]
nodes:
  each: {type: echo, foreach: "${1..20}", with: "${item}"}
  big: {type: echo, with: "${input}"}
  nap: {type: sleep, with: {for: 800000h}}
  go: {type: wait, with: {signal: go}}
  ask: {type: human, with: {groups: [finance]}}
  child: {type: flow, ref: leaf}
  end: {needs: [each, big, nap, go, ask, child], type: set, with: "${sum(nodes.each) + nodes.big.n + nodes.ask.n}"}
output: ${nodes.end}`,
	`{flow: leaf, nodes: {late: {type: late}}}`,
	`{flow: done, nodes: {a: {type: echo, with: "${input}", retry: {attempts: 1}}}, output: "${nodes.a}"}`, `
flow: machine
initial: draft
states: {draft: {}, sent: {final: true}}
transitions: [{from: draft, to: sent, trigger: send}]`, `
<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="process">
  <startEvent id="s"/><sequenceFlow id="f" sourceRef="s" targetRef="r"/><receiveTask id="r"/>
  <sequenceFlow id="g" sourceRef="r" targetRef="e"><conditionExpression>${n > 1}</conditionExpression></sequenceFlow><endEvent id="e"/>
</process></definitions>`}

var input = fmt.Sprintf(`{"key":"dag","n":9007199254740993,"text":%q}`, strings.Repeat("名", 200))

// withWorkers gives an engine the types, whose tasks return their input, or fail on "fail" if they are strict.
func withWorkers(config engine.Config, strict bool, types ...string) engine.Config {
	config.Retention, config.Worker.Name, config.Executors = century, "worker", map[string]executors.Executor{}
	for _, name := range types {
		config.Executors[name] = executors.Func(func(_ context.Context, task *executors.Task) (any, error) {
			if strict && string(task.With) == `"fail"` {
				return nil, fmt.Errorf("asked to fail")
			}
			return task.With, nil
		})
	}
	return config
}

func runOf(t *testing.T, b *testbed.Braid, key string) (id string) {
	testbed.Eventually(t, "there is a run "+key, func() bool {
		runs, _, err := b.Runs(t.Context(), wire.RunFilter{Key: key})
		require.NoError(t, err)
		for _, run := range runs {
			id = run.ID
		}
		return id != ""
	})
	return id
}

func writeBackup(t *testing.T) {
	config := withWorkers(engine.Config{DataDir: t.TempDir()}, true, "echo")
	b := testbed.Start(t, config)
	for _, flow := range flows {
		b.MustDeploy(flow)
	}
	require.NoError(t, b.Emit(t.Context(), "arrived", wire.JSON(input)))
	for _, start := range []client.Start{
		{Flow: "done", Key: "completed", Input: wire.JSON(input)}, {Flow: "done", Key: "failed", Input: "fail"},
		{Flow: "machine", Key: "machine"}, {Flow: "process", Key: "process", Input: map[string]int{"n": 2}},
	} {
		_, err := b.Start(t.Context(), start)
		require.NoError(t, err)
	}
	b.AwaitNode(runOf(t, b, "dag"), "each", wire.Completed)
	b.MustEnd(runOf(t, b, "failed"), wire.Failed)
	testbed.Eventually(t, "a run is archived", func() bool {
		archive, err := b.Link().JetStream.Stream(t.Context(), "braid_archive")
		return err == nil && archive.CachedInfo().State.Msgs > 0
	})
	require.NoError(t, b.Close())
	var backup bytes.Buffer
	require.NoError(t, engine.Backup(t.Context(), config, &backup))
	require.NoError(t, os.WriteFile(fmt.Sprintf("testdata/format-%d.backup", scheduler.Version), backup.Bytes(), 0o644))
}

func TestEveryFormatOpensAndRunsOn(t *testing.T) {
	if *write {
		writeBackup(t)
	}
	paths, err := filepath.Glob("testdata/*.backup")
	require.NoError(t, err)
	require.Len(t, paths, scheduler.Version)
	for _, path := range paths {
		backup, err := os.ReadFile(path)
		require.NoError(t, err)
		testbed.BothStores(t, func(t *testing.T, config engine.Config) {
			ctx := t.Context()
			require.NoError(t, engine.Restore(ctx, config, bytes.NewReader(backup)))
			b := testbed.Start(t, withWorkers(config, false, "echo", "late"))
			require.Equal(t, input, string(b.MustGet(runOf(t, b, "completed")).Output))

			dag := runOf(t, b, "dag")
			items, _, err := b.Inbox(ctx, wire.InboxFilter{Groups: []string{"finance"}})
			require.NoError(t, err)
			require.NoError(t, b.CompleteItem(ctx, items[0].ID, map[string]int{"n": 4}))
			require.NoError(t, b.Fire(ctx, dag, "nap"))
			require.NoError(t, b.Signal(ctx, dag, "go", nil))
			require.Equal(t, "9007199254741207", string(b.MustEnd(dag, wire.Completed).Output))

			require.NoError(t, b.Retry(ctx, runOf(t, b, "failed")))
			require.NoError(t, b.Transition(ctx, runOf(t, b, "machine"), "send", nil))
			require.NoError(t, b.Signal(ctx, runOf(t, b, "process"), "r", nil))
			for _, key := range []string{"failed", "machine", "process"} {
				b.MustEnd(runOf(t, b, key), wire.Completed)
			}
		})
	}
}
