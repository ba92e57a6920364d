package formats

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/process"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// These tests open what the binary of a release left behind, after SIGTERM and after kill -9, on both stores.

var release = flag.String("release", "", "a released binary: test what it stores now, and that it refuses the upgraded data")

const century = 100 * 365 * 24 * time.Hour

func TestWhatAReleaseLeftOpensWhole(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.zip")
	require.NoError(t, err)
	require.Len(t, paths, 4*(scheduler.Version-1))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			unpack(t, path).upgrade()
		})
	}
	if *release == "" {
		return
	}
	for _, store := range []string{"embedded", "redis"} {
		for name, signal := range map[string]syscall.Signal{"stopped": syscall.SIGTERM, "killed": syscall.SIGKILL} {
			t.Run(store+"-"+name, func(t *testing.T) {
				s := &site{T: t, dir: t.TempDir()}
				if store == "redis" {
					s.redis = testbed.StartRedis(t)
				}
				s.work(signal)
				if *write {
					s.pack(fmt.Sprintf("testdata/format-%d-%s-%s.zip", scheduler.Version-1, store, name))
				}
				s.upgrade()
				s.requireRefusal()
			})
		}
	}
}

// A site is an installation's data.
type site struct {
	*testing.T
	dir   string
	redis *testbed.Redis
	// seen is what users had been told when the release ended.
	seen struct {
		Runs      []*wire.Run
		Histories []*wire.History
		Leased    []wire.Task
	}
}

func (s *site) must(err error) {
	s.Helper()
	require.NoError(s, err)
}

func (s *site) command(nats string) []string {
	args := []string{*release, "serve", "--data", filepath.Join(s.dir, "data"), "--listen", "127.0.0.1:0", "--nats-listen", nats}
	if s.redis != nil {
		args = append(args, "--redis", s.redis.URL)
	}
	return append(args, "--retention", century.String())
}

// work runs the release until it has open runs of every kind, and then ends it with a signal.
func (s *site) work(signal syscall.Signal) {
	ctx, nats, api := s.Context(), fmt.Sprint("127.0.0.1:", testbed.FreePort(s)), fmt.Sprint("127.0.0.1:", testbed.FreePort(s))
	flows, err := filepath.Abs("testdata/flows")
	s.must(err)
	server := &process.Process{Name: "braid", Dir: s.TempDir(), Args: append(s.command(nats), "--listen", api, "--flows", flows)}
	s.must(server.Start())
	defer server.End(syscall.SIGKILL)
	testbed.Eventually(s, "the release is ready", func() bool { return process.Answers("http://"+api+"/readyz")(ctx) == nil })
	c, err := client.Connect("nats://" + nats)
	s.must(err)
	defer c.Close()

	start := func(flow, key string, input any) string {
		started, err := c.Start(ctx, client.Start{Flow: flow, Key: key, Input: input})
		s.must(err)
		return started.Run
	}
	fetch := func(taskType string) wire.Task {
		tasks, err := c.Fetch(ctx, client.Fetch{Type: taskType, Wait: time.Minute, Lease: time.Hour, Worker: "worker"})
		s.must(err)
		return tasks[0]
	}
	s.must(c.Emit(ctx, "arrived", wire.JSON(input)))
	start("order", "holding", nil)
	start("order", "queued", nil)
	s.seen.Leased = []wire.Task{fetch("hold")}
	s.must(c.Fail(ctx, fetch("flaky").Token, "busy", false))
	start("done", "failed", "fail")
	s.must(c.Fail(ctx, fetch("echo").Token, "broken", true))
	start("done", "completed", wire.JSON(input))
	s.must(c.Complete(ctx, fetch("echo").Token, wire.JSON(input)))
	s.must(c.Transition(ctx, start("machine", "machine", nil), "send", map[string]int{"n": 1}))
	start("process", "process", map[string]int{"n": 2})
	testbed.Eventually(s, "a run is archived", func() bool {
		archive, err := c.Link().JetStream.Stream(ctx, "braid_archive")
		return err == nil && archive.CachedInfo().State.Msgs > 0
	})

	// After a kill, Redis has lost its last writes too, so that they come from the log.
	behind := s.dumpRedis()
	deployed, err := http.Post("http://"+api+"/v1/flows", "application/yaml", strings.NewReader(secondVersion))
	s.must(err)
	s.must(deployed.Body.Close())
	require.Less(s, deployed.StatusCode, 300)
	start("done", "second", nil)
	s.must(c.Emit(ctx, "paid", map[string]int{"order": 7}))
	s.must(c.Emit(ctx, "changed", 1))
	s.must(c.Emit(ctx, "changed", 2))
	c.CatchUp(ctx)
	s.look(c)
	server.End(signal)
	if signal == syscall.SIGKILL {
		s.loadRedis(behind)
	}
}

const secondVersion = `{flow: done, nodes: {b: {type: echo, with: second}}, output: "${nodes.b}"}`

func (s *site) look(c *client.Client) {
	runs, _, err := c.Runs(s.Context(), wire.RunFilter{})
	s.must(err)
	for _, listed := range runs {
		run, err := c.Get(s.Context(), listed.ID)
		s.must(err)
		history, err := c.History(s.Context(), wire.HistoryQuery{Run: listed.ID})
		s.must(err)
		s.seen.Runs = append(s.seen.Runs, run)
		s.seen.Histories = append(s.seen.Histories, history)
	}
}

// upgrade finds every run as it was, and then takes each to its end.
func (s *site) upgrade() {
	ctx, config := s.Context(), engine.Config{DataDir: filepath.Join(s.dir, "data"), Retention: century}
	if s.redis != nil {
		config.Redis = s.redis.URL
	}
	b := testbed.Start(s, config)
	require.Len(s, s.seen.Runs, 9)
	for i, run := range s.seen.Runs {
		history, err := b.History(ctx, wire.HistoryQuery{Run: run.ID})
		s.must(err)
		require.JSONEq(s, s.json(run), s.json(b.MustGet(run.ID)))
		require.JSONEq(s, s.json(s.seen.Histories[i]), s.json(history))
	}
	s.must(b.Complete(ctx, s.seen.Leased[0].Token, "held"))
	s.must(b.Close())

	b = testbed.Start(s, withWorkers(config, false, "echo", "each", "late", "hold", "flaky"))
	run := func(key string) string { return runOf(s.T, b, key) }
	output := func(key string) string { return string(b.MustEnd(run(key), wire.Completed).Output) }
	items, _, err := b.Inbox(ctx, wire.InboxFilter{Groups: []string{"finance"}})
	s.must(err)
	s.must(b.CompleteItem(ctx, items[0].ID, map[string]int{"n": 4}))
	s.must(b.Fire(ctx, run("dag"), "nap"))
	s.must(b.Signal(ctx, run("dag"), "go", nil))
	s.must(b.Emit(ctx, "shipped", map[string]string{"key": "dag"}))
	require.Equal(s, "9007199254741207", output("dag"))

	s.must(b.Fire(ctx, run("holding"), "flaky"))
	require.Equal(s, `"held"`, output("holding"))
	require.Equal(s, `"fresh"`, output("queued"))
	s.must(b.Retry(ctx, run("failed")))
	require.Equal(s, `"fail"`, output("failed"))
	require.Equal(s, `"second"`, output("second"))
	s.must(b.Rerun(ctx, run("completed"), "a"))
	require.Equal(s, input, output("completed"))
	s.must(b.Transition(ctx, run("machine"), "close", nil))
	require.JSONEq(s, `{"n":1}`, output("machine"))
	s.must(b.Signal(ctx, run("process"), "receive", nil))
	require.JSONEq(s, `{"n":2}`, output("process"))
	s.must(b.Emit(ctx, "packed", map[string]int{"order": 7}))
	require.JSONEq(s, `{"paid":{"order":7},"packed":{"order":7}}`, output("set"))
	var debounced []wire.Run
	testbed.Eventually(s, "the gathered events start a run", func() bool {
		debounced, _, err = b.Runs(ctx, wire.RunFilter{Flow: "debounced"})
		return len(debounced) > 0
	})
	require.Equal(s, `[1,2]`, string(b.MustEnd(debounced[0].ID, wire.Completed).Output))
	s.must(b.Close())
}

func (s *site) json(value any) string {
	data, err := json.Marshal(value)
	s.must(err)
	return string(data)
}

func (s *site) requireRefusal() {
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	args := s.command(fmt.Sprint("127.0.0.1:", testbed.FreePort(s)))
	output, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput()
	require.Error(s, err)
	require.Contains(s, string(output), "upgrade Braid")
}
