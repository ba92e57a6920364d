package e2e

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func shortMargin(config engine.Config) engine.Config {
	config.LogAge = 500 * time.Millisecond
	return config
}

func awaitTrimmed(t *testing.T, b *testbed.Braid) {
	t.Helper()
	for n := range protocol.Partitions {
		testbed.Eventually(t, "the log is trimmed", func() bool {
			return streamState(t, b.Link().JetStream, protocol.DefaultNamespace.LogStream(n)).FirstSeq > 1
		})
	}
}

func TestRetentionDropsOnlyFinishedRuns(t *testing.T) {
	t.Parallel()
	testbed.BothStores(t, func(t *testing.T, config engine.Config) {
		config, _ = withTally(shortMargin(config))
		config.Retention = time.Second
		b := testbed.Start(t, config)
		open := parkRuns(b)
		dead := b.MustStart(b.MustDeploy("flow: broken\nnodes: {a: {type: set, with: {n: '${input.n.x + 1}'}}}"), map[string]int{"n": 1})
		b.MustEnd(dead, wire.Failed)
		require.NoError(t, b.Emit(t.Context(), "unwanted", nil))
		finished := archivedRun(t, b)
		require.NoError(t, b.Emit(t.Context(), "ping", map[string]int{"n": 1}))

		testbed.Eventually(t, "the run has expired", func() bool { _, err := b.Get(t.Context(), finished); return errors.Is(err, wire.NotFound) })
		for _, stream := range []string{"braid_archive", "braid_events"} {
			testbed.Eventually(t, stream+" is empty", func() bool { return streamState(t, b.Link().JetStream, stream).Msgs == 0 })
		}
		awaitTrimmed(t, b)
		b.Restart()
		require.Equal(t, wire.Failed, b.MustGet(dead).Status)
		for _, run := range open {
			require.Equal(t, wire.Waiting, b.MustGet(run).Nodes["gate"].Status)
		}
	})
}

func TestLogIsKeptWhileRedisSavesNothing(t *testing.T) {
	t.Parallel()
	store := testbed.StartRedis(t, "--appendonly", "no")
	config, _ := withTally(shortMargin(engine.Config{Redis: store.URL, Retention: time.Second}))
	b := testbed.Start(t, config)
	runs, finished := parkRuns(b), archivedRun(t, b)
	// By the time that a run has expired, the log's margin has passed twice.
	testbed.Eventually(t, "the run has expired", func() bool { _, err := b.Get(t.Context(), finished); return errors.Is(err, wire.NotFound) })
	store.Kill()
	store.Start()
	for _, run := range runs {
		require.Equal(t, wire.Waiting, b.MustGet(run).Nodes["gate"].Status)
	}
}

func TestStreamsThatAreMadeAnewAreReadFromTheirStart(t *testing.T) {
	t.Parallel()
	config, broker, _ := outsideServers(t)
	js, orders := broker.JetStream(), jetstream.StreamConfig{Name: "orders", Subjects: []string{"orders.>"}}
	refill := func(count int) {
		_ = js.DeleteStream(t.Context(), orders.Name)
		_, err := js.CreateStream(t.Context(), orders)
		require.NoError(t, err)
		for range count {
			_, err := js.Publish(t.Context(), "orders.placed", []byte("{}"))
			require.NoError(t, err)
		}
	}
	b := testbed.Start(t, config)
	awaitRuns := func(flow string, count int) {
		testbed.Eventually(t, "each event has run", func() bool { return countRuns(t, b, flow, wire.Completed) == count })
	}
	refill(5)
	flow := b.MustDeploy("flow: on-order\ntriggers: [{event: orders.placed, stream: orders}]\nnodes: {a: {type: set}}")
	refill(2)
	awaitRuns(flow, 2)
	// While no scheduler looks, the new stream grows past the old one's end.
	require.NoError(t, b.Close())
	refill(4)
	b = testbed.Start(t, config)
	awaitRuns(flow, 6)

	ping := b.MustDeploy(onPing)
	for count := 1; count <= 2; count++ {
		testbed.Eventually(t, "the event stream is there", func() bool { return b.Emit(t.Context(), "ping", map[string]int{"n": 1}) == nil })
		awaitRuns(ping, count)
		require.NoError(t, js.DeleteStream(t.Context(), "braid_events"))
	}
	require.Equal(t, 6, countRuns(t, b, flow, ""))
}

func TestFullRedisRefusesNewWorkAndDropsNothing(t *testing.T) {
	t.Parallel()
	store := testbed.StartRedis(t)
	config, tally := withTally(engine.Config{Redis: store.URL})
	b, redis := testbed.Start(t, config), store.Client()
	flow, runs := b.MustDeploy(onPing), parkRuns(b)
	start := func() error {
		_, err := b.Start(t.Context(), client.Start{Flow: flow, Input: map[string]int{"n": 1}})
		return err
	}
	limit := func(bytes string) { require.NoError(t, redis.ConfigSet(t.Context(), "maxmemory", bytes).Err()) }

	// Nearly full, open runs still finish.
	for i := range 58 {
		require.NoError(t, redis.Set(t.Context(), strings.Repeat("b", i+1), strings.Repeat("x", 1<<20-64), 0).Err())
	}
	used, err := strconv.Atoi(redis.InfoMap(t.Context(), "memory").Item("Memory", "used_memory"))
	require.NoError(t, err)
	limit(strconv.Itoa(used * 107 / 100))
	testbed.Eventually(t, "starts are refused", func() bool { return start() != nil })
	require.ErrorIs(t, start(), wire.Unavailable)
	require.ErrorContains(t, start(), "maxmemory")
	require.ErrorIs(t, b.Emit(t.Context(), "ping", nil), wire.Unavailable)
	finishParked(t, b, runs[:4])

	// Quite full, what is logged waits.
	limit("1mb")
	for _, run := range runs[4:] {
		entry, err := protocol.Marshal(&protocol.Entry{Command: &protocol.Command{Command: wire.Command{Action: wire.Signal, Run: run, Name: "go"}}})
		require.NoError(t, err)
		n, _ := protocol.RunPartition(run)
		_, err = (*transport.Link)(b.Link()).Store(t.Context(), protocol.DefaultNamespace.Log(n), entry)
		require.NoError(t, err)
	}
	_, err = b.Get(t.Context(), runs[4])
	require.ErrorIs(t, err, wire.Unavailable)
	require.ErrorContains(t, err, "maxmemory")

	limit("0")
	for _, run := range runs {
		b.MustEnd(run, wire.Completed)
	}
	testbed.Eventually(t, "starts are taken", func() bool { return start() == nil })
	tally.requireOnceEach(t, 2*len(runs))
}

func TestOverloadedSchedulerRefusesNewWorkAndDropsNothing(t *testing.T) {
	t.Parallel()
	relief := make(chan struct{})
	b := testbed.Start(t, engine.Config{NoBuiltins: true, Observe: func(engine.Batch) {
		select {
		case <-relief:
		case <-time.After(500 * time.Millisecond):
		}
	}})
	flow := b.MustDeploy(onPing)
	n := protocol.FlowPartition(flow)
	// Two of these fill a batch, so the backlog lasts far longer than callers are kept waiting.
	const backlog = 60
	for range backlog {
		entry, err := protocol.Marshal(&protocol.Entry{Starts: []protocol.Start{{Run: protocol.NewRunID(flow), Flow: flow, Input: wire.JSON(`{"n":1}`)}}})
		require.NoError(t, err)
		_, err = (*transport.Link)(b.Link()).Store(t.Context(), protocol.DefaultNamespace.Log(n), append(entry, strings.Repeat(" ", 600<<10)...))
		require.NoError(t, err)
	}
	testbed.Eventually(t, "the overload is known", func() bool { return (*transport.Link)(b.Link()).Trouble(n) != nil })
	_, err := b.Start(t.Context(), client.Start{Flow: flow})
	require.ErrorIs(t, err, wire.Unavailable)
	require.ErrorContains(t, err, "overloaded")
	close(relief)
	testbed.Eventually(t, "all that was logged has run", func() bool { return countRuns(t, b, flow, wire.Completed) == backlog })
	testbed.Eventually(t, "the overload has passed", func() bool { return (*transport.Link)(b.Link()).Trouble(n) == nil })
}
