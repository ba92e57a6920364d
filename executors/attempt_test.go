package executors_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func TestAFaultyHandlerFailsOnlyItsAttempt(t *testing.T) {
	b := startEngine(t)
	faults := map[string]func() (any, error){
		"panic: out of range":     func() (any, error) { panic("out of range") },
		"ended its goroutine":     func() (any, error) { runtime.Goexit(); return nil, nil },
		"the output is":           func() (any, error) { return strings.Repeat("x", wire.DefaultMaxValue), nil },
		"unsupported type: chan":  func() (any, error) { return make(chan int), nil },
		"unsupported value: NaN":  func() (any, error) { return math.NaN(), nil },
		"the output cannot be":    func() (any, error) { return json.RawMessage(`{"a":`), nil },
		"the output is not UTF-8": func() (any, error) { return json.RawMessage("\"\xff\""), nil },
		"the executor failed":     func() (any, error) { return nil, errors.New("") },
		"nil pointer":             func() (any, error) { return nil, (*executors.Failure)(nil) },
	}
	startWorker(t, b, executors.Config{}, 1, func(_ context.Context, task *executors.Task) (any, error) {
		if task.Attempt == 1 {
			return faults[task.Ref]()
		}
		return "mended", nil
	})
	flow := b.MustDeploy(oneNode("faulty", `ref: "${input.fault}", retry: {delay: 1ms}`))
	for cause := range faults {
		run := b.MustEnd(b.MustStart(flow, map[string]any{"fault": cause}), wire.Completed)
		require.JSONEq(t, `"mended"`, string(run.Output))
		history, err := b.History(t.Context(), wire.HistoryQuery{Run: run.ID})
		require.NoError(t, err)
		var errs string
		for _, event := range history.Events {
			errs += event.Error
		}
		require.Contains(t, errs, cause)
	}
}

func TestAPermanentErrorIsNotRetried(t *testing.T) {
	b := startEngine(t)
	startWorker(t, b, executors.Config{}, 1, func(context.Context, *executors.Task) (any, error) {
		return nil, fmt.Errorf("charging: %w", executors.Permanent(errors.New("no such card")))
	})
	node := b.MustEnd(b.MustStart(b.MustDeploy(oneNode("charge", "")), nil), wire.Failed).Nodes["work"]
	require.Equal(t, 1, node.Attempts)
	require.Equal(t, "charging: no such card", node.Error)
	require.NoError(t, executors.Permanent(nil))
}

func TestATimeoutEndsTheContext(t *testing.T) {
	b := startEngine(t)
	started, ended := make(chan *executors.Task, 1), make(chan error, 1)
	startWorker(t, b, executors.Config{}, 1, untilCancelled(started, ended))
	run := b.MustEnd(b.MustStart(b.MustDeploy(oneNode("slow", "timeout: 50ms, retry: {attempts: 1}")), nil), wire.Failed)
	require.Contains(t, run.Nodes["work"].Error, "timed out")
	require.Error(t, receive(t, ended))
}

func TestCancelReachesRunningAndQueuedTasks(t *testing.T) {
	b := startEngine(t)
	started, ended := make(chan *executors.Task, 3), make(chan error, 3)
	startWorker(t, b, executors.Config{}, 1, untilCancelled(started, ended))
	flow := b.MustDeploy(oneNode("blocked", ""))
	running := b.MustStart(flow, nil)
	require.Equal(t, running, receive(t, started).Run)
	queued, last := b.MustStart(flow, nil), b.MustStart(flow, nil)

	require.NoError(t, b.Cancel(t.Context(), queued))
	require.NoError(t, b.Cancel(t.Context(), running))
	require.ErrorContains(t, receive(t, ended), "cancelled")
	require.Equal(t, last, receive(t, started).Run, "the cancelled task before it never starts")
}

func TestASecretReachesTheHandlerAndNothingElse(t *testing.T) {
	const reference = "${secrets.KEY}"
	const secret = "correct-horse-battery"
	t.Setenv("BRAID_SECRET_KEY", secret)
	core, logs := observer.New(zap.DebugLevel)
	seen, dir := make(chan string, 3), t.TempDir()
	echo := executors.Func(func(_ context.Context, task *executors.Task) (any, error) {
		switch seen <- string(task.With); task.Attempt {
		case 1:
			panic(string(task.With))
		case 2:
			return nil, errors.New(strings.Repeat(".", 8<<10-40) + string(task.With))
		}
		return task.With, nil
	})
	b := testbed.Start(t, engine.Config{DataDir: dir, Logger: zap.New(core), Executors: map[string]executors.Executor{jobType: echo}})
	flow := b.MustDeploy(oneNode("echo", `with: {a: "${input.text}", key: "k=${secrets.KEY}"}, retry: {delay: 1ms}`))
	run := b.MustEnd(b.MustStart(flow, map[string]any{"text": reference}), wire.Completed)
	require.JSONEq(t, `{"a":"${secrets.KEY}","key":"k=`+secret+`"}`, receive(t, seen))
	require.JSONEq(t, `{"a":"${secrets.KEY}","key":"k=***"}`, string(run.Output))

	missing := b.MustEnd(b.MustStart(b.MustDeploy(oneNode("missing", `with: "${secrets.ABSENT}", retry: {attempts: 1}`)), nil), wire.Failed)
	require.Contains(t, missing.Nodes["work"].Error, "set BRAID_SECRET_ABSENT")

	require.NoError(t, b.Close())
	written := fmt.Sprint(logs.All())
	require.Contains(t, written, "k=***")
	var stored []byte
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := os.ReadFile(path)
			stored = append(stored, data...)
		}
		return err
	}))
	require.True(t, strings.Contains(string(stored), "k=***"), "the search covers the log")
	require.False(t, strings.Contains(written+string(stored), secret[:6]))
}
