package e2e

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// outsideServers starts NATS and Redis, and returns the config of a scheduler on them.
func outsideServers(t *testing.T, redisArgs ...string) (engine.Config, *testbed.NATS, *testbed.Redis) {
	broker, store := testbed.StartNATS(t), testbed.StartRedis(t, redisArgs...)
	return engine.Config{NATS: broker.URL, Redis: store.URL, NoBuiltins: true}, broker, store
}

// A callTally is an executor that counts its calls by task key.
type callTally struct {
	mutex sync.Mutex
	calls map[string]int
}

func (c *callTally) Execute(_ context.Context, task *executors.Task) (any, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.calls[task.Key]++
	return task.With, nil
}

func withTally(config engine.Config) (engine.Config, *callTally) {
	tally := &callTally{calls: map[string]int{}}
	config.Executors, config.NoBuiltins = map[string]executors.Executor{"tally": tally}, true
	return config, tally
}

func (c *callTally) requireOnceEach(t *testing.T, tasks int) {
	t.Helper()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	require.Len(t, c.calls, tasks)
	for key, calls := range c.calls {
		require.Equal(t, 1, calls, key)
	}
}

// gatedFlows deploys, in each partition, a flow of two tasks with a wait for the signal "go" between them.
func gatedFlows(b *testbed.Braid) (flows [protocol.Partitions]string) {
	for i, left := 0, len(flows); left > 0; i++ {
		if flow := fmt.Sprint("gated-", i); flows[protocol.FlowPartition(flow)] == "" {
			flows[protocol.FlowPartition(flow)], left = b.MustDeploy("flow: "+flow+`
nodes:
  first: {type: tally, with: {n: "${input.n}"}}
  gate: {needs: first, type: wait, with: {signal: go}}
  last: {needs: gate, type: tally, with: {n: "${nodes.first.n}"}}
output: ${nodes.last.n}`), left-1
		}
	}
	return flows
}

// parkRuns leaves a run of each gated flow at its gate.
func parkRuns(b *testbed.Braid) (runs []string) {
	for n, flow := range gatedFlows(b) {
		runs = append(runs, b.MustStart(flow, map[string]int{"n": n}))
	}
	for _, run := range runs {
		b.AwaitNode(run, "gate", wire.Waiting)
	}
	return runs
}

// finishParked opens the gates, through any outage, and checks what each run carried across.
func finishParked(t *testing.T, b *testbed.Braid, runs []string) {
	t.Helper()
	for _, run := range runs {
		testbed.Eventually(t, "the run is readable", func() bool { _, err := b.Get(t.Context(), run); return err == nil })
		require.NoError(t, b.Signal(t.Context(), run, "go", nil))
	}
	for _, run := range runs {
		n, _ := protocol.RunPartition(run)
		require.JSONEq(t, fmt.Sprint(n), string(b.MustEnd(run, wire.Completed).Output))
	}
}

func countRuns(t *testing.T, b *testbed.Braid, flow string, status wire.Status) (count int) {
	t.Helper()
	for filter := (wire.RunFilter{Flow: flow, Status: status, Page: wire.Page{Limit: wire.MaxLimit}}); ; {
		runs, next, err := b.Runs(t.Context(), filter)
		require.NoError(t, err)
		if count, filter.Cursor = count+len(runs), next; next == "" {
			return count
		}
	}
}

func streamState(t *testing.T, js jetstream.JetStream, name string) jetstream.StreamState {
	t.Helper()
	stream, err := js.Stream(t.Context(), name)
	require.NoError(t, err)
	return stream.CachedInfo().State
}

// startRefused requires that an engine does not start, and returns why.
func startRefused(t *testing.T, config engine.Config) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	e, err := engine.Start(ctx, config)
	if err == nil {
		_ = e.Close()
	}
	require.Error(t, err)
	return err.Error()
}

// awaitShares waits until so many schedulers each serve a fair share.
func awaitShares(t *testing.T, b *testbed.Braid, schedulers int) {
	t.Helper()
	testbed.Eventually(t, "the partitions are shared", func() bool {
		stats, err := b.Stats(t.Context(), 0)
		if err != nil {
			return false
		}
		sharing, served := 0, 0
		for _, member := range stats.Members {
			if len(member.Partitions) >= protocol.Partitions/schedulers {
				sharing++
			}
			served += len(member.Partitions)
		}
		return sharing == schedulers && served == protocol.Partitions
	})
}
