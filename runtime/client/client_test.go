package client_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func start(t *testing.T) *testbed.Braid {
	t.Parallel()
	return testbed.Start(t, engine.Config{DataDir: t.TempDir()})
}

// together runs count calls at once.
func together(count int, call func(i int)) {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { call(i) })
	}
	group.Wait()
}

func TestStartsThatShareAnEntryKeepTheirOwnResults(t *testing.T) {
	b := start(t)
	b.MustDeploy(`{flow: echo, inputs: {n: {type: integer}}, nodes: {a: {type: set}}, output: "${input.n}"}`)
	const deepest = 9999
	bad := []any{
		map[string]string{"n": "x"}, wire.JSON(`{"n":`), wire.JSON("\"\xff\""), make(chan int),
		wire.JSON(`{"deep":` + strings.Repeat("[", deepest) + strings.Repeat("]", deepest) + "}"),
	}
	together(1200, func(i int) {
		if i%20 == 0 {
			_, err := b.Run(t.Context(), client.Start{Flow: "echo", Input: bad[i/20%len(bad)]})
			assert.Error(t, err)
			assert.NotErrorIs(t, err, wire.Unavailable)
		} else if run, err := b.Run(t.Context(), client.Start{Flow: "echo", Input: map[string]int{"n": i / 2}, Key: fmt.Sprint(i / 2)}); assert.NoError(t, err) {
			assert.Equal(t, fmt.Sprint(i/2), string(run.Output))
		}
	})
	runs, _, err := b.Runs(t.Context(), wire.RunFilter{Page: wire.Page{Limit: wire.MaxLimit}})
	require.NoError(t, err)
	require.Len(t, runs, 600)
}

func TestACallEndsWithItsContext(t *testing.T) {
	b := start(t)
	flow := b.MustDeploy(`{flow: hold, nodes: {a: {type: wait, with: {signal: go}}}}`)
	run := b.MustStart(flow, nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := b.Run(ctx, client.Start{Flow: flow})
	require.ErrorIs(t, err, context.Canceled)
	_, err = b.Wait(ctx, run)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorIs(t, b.Heartbeat(ctx, run+".1.1.proof"), context.Canceled)
}

func TestPagesJoinAllPartitions(t *testing.T) {
	b := start(t)
	var want []string
	for i := range 20 {
		want = append(want, b.MustStart(b.MustDeploy(fmt.Sprintf(`{flow: f%d, nodes: {a: {type: human}}}`, i)), nil))
	}
	var runs, items []string
	for page, more := (wire.Page{Limit: 3}), true; more; more = page.Cursor != "" {
		found, next, err := b.Runs(t.Context(), wire.RunFilter{Page: page})
		require.NoError(t, err)
		for _, run := range found {
			runs = append(runs, run.ID)
		}
		page.Cursor = next
	}
	for page, more := (wire.Page{Limit: 4}), true; more; more = page.Cursor != "" {
		found, next, err := b.Inbox(t.Context(), wire.InboxFilter{Page: page})
		require.NoError(t, err)
		for _, item := range found {
			items = append(items, item.Run)
		}
		page.Cursor = next
	}
	slices.Reverse(runs)
	require.Equal(t, want, runs)
	require.Equal(t, want, items)
	stats, err := b.Stats(t.Context(), 5)
	require.NoError(t, err)
	require.Equal(t, 20, stats.OpenRuns)
}
