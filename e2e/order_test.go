package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func TestAnEventThatCameInTimeBeatsItsTimeoutHoweverLateItIsRouted(t *testing.T) {
	t.Parallel()
	store := testbed.StartRedis(t)
	b, redis, ctx := testbed.Start(t, engine.Config{DataDir: t.TempDir(), Redis: store.URL}), store.Client(), t.Context()
	b.MustDeploy(`
flow: order
nodes:
  go: {type: wait, with: {signal: go}}
  pay: {needs: [go], type: wait, with: {event: paid, match: {id: "${input.id}"}}, timeout: 2s, retry: {attempts: 1}}`)
	b.MustDeploy(`{flow: clock, nodes: {go: {type: wait, with: {signal: go}}, nap: {needs: [go], type: sleep, with: {for: 3s}}}}`)
	paid, unpaid := b.MustStart("order", map[string]int{"id": 1}), b.MustStart("order", map[string]int{"id": 2})
	clock := b.MustStart("clock", nil)

	// With Redis nearly full, runs go on and events wait in their stream.
	for i := range 58 {
		require.NoError(t, redis.Set(ctx, fmt.Sprint("ballast", i), strings.Repeat("x", 1<<20-64), 0).Err())
	}
	used, err := strconv.Atoi(redis.InfoMap(ctx, "memory").Item("Memory", "used_memory"))
	require.NoError(t, err)
	require.NoError(t, redis.ConfigSet(ctx, "maxmemory", strconv.Itoa(used*107/100)).Err())
	testbed.Eventually(t, "events are refused", func() bool { return b.Emit(ctx, "other", nil) != nil })
	_, err = b.Link().JetStream.Publish(ctx, "braid.events.paid", []byte(`{"id":1}`))
	require.NoError(t, err)
	for _, run := range []string{paid, unpaid, clock} {
		require.NoError(t, b.Signal(ctx, run, "go", nil))
	}

	b.MustEnd(clock, wire.Completed)
	require.Equal(t, wire.Running, b.MustGet(paid).Status)
	require.NoError(t, redis.ConfigSet(ctx, "maxmemory", "0").Err())
	b.MustEnd(paid, wire.Completed)
	require.Contains(t, b.MustEnd(unpaid, wire.Failed).Error, "timed out")
}
