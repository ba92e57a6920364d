package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/metrics"
	"github.com/braidflow/braid/runtime/wire"
)

func page(handler http.Handler, path string) (status int, body string) {
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil))
	text, _ := io.ReadAll(recorder.Body)
	return recorder.Code, string(text)
}

func TestGarbageInRedisCostsOneRun(t *testing.T) {
	t.Parallel()
	store := testbed.StartRedis(t)
	config, _ := withTally(engine.Config{Redis: store.URL, DataDir: t.TempDir()})
	b := testbed.Start(t, config)
	runs := parkRuns(b)
	require.NoError(t, b.Close())
	n, _ := protocol.RunPartition(runs[0])
	records := fmt.Sprintf("braid:{braid:%d}:records", n)
	require.Zero(t, store.Client().HSet(t.Context(), records, runs[0], "garbage").Val(), "the record was there")

	require.NoError(t, engine.Recover(t.Context(), config))
	b = testbed.Start(t, config)
	require.Contains(t, b.MustEnd(runs[0], wire.Failed).Error, "set aside")
	finishParked(t, b, runs[1:])
	scrape := metrics.New().Handler(b.Client)
	_, text := page(scrape, "/metrics")
	require.Contains(t, text, "\nbraid_set_aside_runs 1\n")

	require.NoError(t, b.Cancel(t.Context(), runs[0]))
	_, text = page(scrape, "/metrics")
	require.Contains(t, text, "\nbraid_set_aside_runs 0\n")
}

func TestABlockedPartitionIsNotReady(t *testing.T) {
	t.Parallel()
	var blocking atomic.Bool
	relief := make(chan struct{})
	n := protocol.FlowPartition("f")
	b := testbed.Start(t, engine.Config{NoBuiltins: true, Observe: func(batch engine.Batch) {
		if batch.Partition == n && blocking.Load() {
			select {
			case <-relief:
			case <-t.Context().Done():
			}
		}
	}})
	flow := b.MustDeploy(`{flow: f, nodes: {a: {type: set}}}`)
	server, err := api.New(api.Config{Client: b.Client, Ready: b.Ready})
	require.NoError(t, err)
	blocking.Store(true)
	// The first start blocks the commits, and what it sets off then blocks the loop.
	b.MustStart(flow, nil)

	testbed.Eventually(t, "the partition is known to be stuck", func() bool { return !b.Ready() })
	status, text := page(server, "/readyz")
	require.Equal(t, http.StatusServiceUnavailable, status)
	require.Contains(t, text, fmt.Sprintf("partition %d: the scheduler has been stuck", n))
	_, text = page(metrics.New().Handler(b.Client), "/metrics")
	require.Regexp(t, fmt.Sprintf(`braid_partition_behind_seconds{partition="%d"} [1-9]`, n), text)

	close(relief)
	testbed.Eventually(t, "the partition goes on", b.Ready)
}
