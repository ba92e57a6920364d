package client_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

func fanOut(id, priority string, items int) string {
	return fmt.Sprintf(`{flow: %s, priority: %s, nodes: {a: {type: job, foreach: "${1..%d}", with: "${item}"}}, output: "${sum(nodes.a)}"}`, id, priority, items)
}

func TestEachWaitingFetchGetsItsOwnTask(t *testing.T) {
	b := start(t)
	const flows, items = 4, 50
	var runs []string
	var keys sync.Map
	together(1+flows*items, func(i int) {
		if i == 0 {
			for n := range flows {
				runs = append(runs, b.MustStart(b.MustDeploy(fanOut(fmt.Sprint("f", n), "normal", items)), nil))
			}
			return
		}
		tasks, err := b.Fetch(t.Context(), client.Fetch{Type: "job", Wait: testbed.Patience, Worker: fmt.Sprint("w", i%3)})
		if assert.NoError(t, err) && assert.Len(t, tasks, 1) {
			_, twice := keys.LoadOrStore(tasks[0].Key, true)
			assert.False(t, twice)
			assert.NoError(t, b.Heartbeat(t.Context(), tasks[0].Token))
			assert.NoError(t, b.Complete(t.Context(), tasks[0].Token, tasks[0].With))
		}
	})
	for _, run := range runs {
		require.Equal(t, "1275", string(b.MustEnd(run, wire.Completed).Output))
	}
}

func TestAFetchThatDoesNotWaitSeesWhatIsStored(t *testing.T) {
	b := start(t)
	flow := b.MustDeploy(fanOut("f", "normal", 3))
	for range 50 {
		b.MustStart(flow, nil)
		for _, want := range []int{2, 1, 0} {
			tasks, err := b.Fetch(t.Context(), client.Fetch{Type: "job", Max: 2})
			require.NoError(t, err)
			require.Len(t, tasks, want)
		}
	}
}

func TestPrioritiesShareFetchesAcrossPartitions(t *testing.T) {
	b := start(t)
	require.NotEqual(t, protocol.FlowPartition("urgent"), protocol.FlowPartition("idle"))
	_, err := b.Fetch(t.Context(), client.Fetch{Type: "job"})
	require.NoError(t, err)
	b.MustStart(b.MustDeploy(fanOut("urgent", "high", 200)), nil)
	b.MustStart(b.MustDeploy(fanOut("idle", "low", 200)), nil)
	counts := map[string]int{}
	for range 170 {
		tasks, err := b.Fetch(t.Context(), client.Fetch{Type: "job"})
		require.NoError(t, err)
		counts[tasks[0].Flow]++
	}
	require.InDelta(t, 10, counts["idle"], 3)
}

func TestOfTwoReportsOnOneTaskTheLoserIsTold(t *testing.T) {
	b := start(t)
	const items = 100
	b.MustStart(b.MustDeploy(fanOut("f", "normal", items)), nil)
	tasks, err := b.Fetch(t.Context(), client.Fetch{Type: "job", Max: items})
	require.NoError(t, err)
	var results [2 * items]error
	together(2*items, func(i int) {
		if token := tasks[i/2].Token; i%2 == 0 {
			results[i] = b.Complete(t.Context(), token, 1)
		} else {
			results[i] = b.Fail(t.Context(), token, "", true)
		}
	})
	for i := range items {
		require.NotEqual(t, results[2*i] == nil, results[2*i+1] == nil, "%v, %v", results[2*i], results[2*i+1])
	}
}

func TestTheTasksOfAnAbandonedFetchComeBack(t *testing.T) {
	b := start(t)
	const items = 200
	b.MustStart(b.MustDeploy(fanOut("f", "normal", items)), nil)
	fetch, held := client.Fetch{Type: "job", Lease: time.Hour, Wait: time.Millisecond}, 0
	for i := range items / 2 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*5*time.Microsecond)
		tasks, _ := b.Fetch(ctx, fetch)
		held += len(tasks)
		cancel()
	}
	fetch.Max = items
	testbed.Eventually(t, "every task is held by a fetch that returned", func() bool {
		tasks, err := b.Fetch(t.Context(), fetch)
		require.NoError(t, err)
		for _, task := range tasks {
			require.Equal(t, 1, task.Attempt)
		}
		held += len(tasks)
		return held == items
	})
}

func TestAFirstFetchSeesEveryPartition(t *testing.T) {
	b := start(t)
	const flows = 16
	for n := range flows {
		b.MustStart(b.MustDeploy(fanOut(fmt.Sprint("f", n), "normal", 1)), nil)
	}
	tasks, err := b.Fetch(t.Context(), client.Fetch{Type: "job", Max: flows, Wait: testbed.Patience})
	require.NoError(t, err)
	require.Len(t, tasks, flows)
}
