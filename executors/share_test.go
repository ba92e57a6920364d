package executors_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/local"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// flowIn returns the id of a flow that lives in a partition.
func flowIn(partition int) string {
	for n := 0; ; n++ {
		if id := fmt.Sprint("flow-", n); protocol.FlowPartition(id) == partition {
			return id
		}
	}
}

func startMany(b *testbed.Braid, flow, ref, priority string, count int) string {
	b.MustDeploy(oneNode(flow, `foreach: "${input.items}", parallel: 100000, ref: `+ref) + "priority: " + priority)
	return b.MustStart(flow, map[string]any{"items": make([]int, count)})
}

func TestAHundredTasksFillTenWorkersOfTenSlots(t *testing.T) {
	for _, flows := range []int{1, 5} {
		t.Run(fmt.Sprint(flows, " partitions"), func(t *testing.T) {
			b := startEngine(t)
			var arrived atomic.Int32
			all := make(chan struct{})
			for range 10 {
				startWorker(t, b, executors.Config{}, 10, func(ctx context.Context, _ *executors.Task) (any, error) {
					if arrived.Add(1) == 100 {
						close(all)
					}
					select {
					case <-all:
					case <-ctx.Done():
					}
					return nil, ctx.Err()
				})
			}
			var runs []string
			for n := range flows {
				runs = append(runs, startMany(b, flowIn(n), "wait", "normal", 100/flows))
			}
			for _, id := range runs {
				b.MustEnd(id, wire.Completed)
			}
			require.EqualValues(t, 100, arrived.Load())
		})
	}
}

func TestLowPriorityIsNotStarvedAcrossPartitions(t *testing.T) {
	b := startEngine(t)
	const each = 200
	high, low := startMany(b, flowIn(1), "a", "high", each), startMany(b, flowIn(2), "a", "low", each)
	order := make(chan string, 2*each)
	startWorker(t, b, executors.Config{}, 1, func(_ context.Context, task *executors.Task) (any, error) {
		order <- task.Run
		return nil, nil
	})
	served := map[string]int{}
	for served[high] < each {
		served[receive(t, order)]++
	}
	require.GreaterOrEqual(t, served[low], each/protocol.High.Weight()/2)
	require.Less(t, served[low], each/2)
}

func TestABacklogHoldsUpNoOtherRef(t *testing.T) {
	b := startEngine(t)
	const backlog = 100_000
	startMany(b, "crowded", "many", "normal", backlog)
	single := startMany(b, "crowded", "single", "normal", 1)
	refs := make(chan string, backlog+1)
	startWorker(t, b, executors.Config{}, 4, func(_ context.Context, task *executors.Task) (any, error) {
		refs <- task.Ref
		return nil, nil
	})
	for before := 0; receive(t, refs) != "single"; before++ {
		require.Less(t, before, backlog/100)
	}
	b.MustEnd(single, wire.Completed)
}

func TestARefWithNoWorkerHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	var funcs local.Funcs
	local.Register(&funcs, "known", func(context.Context, struct{}) (int, error) { return 1, nil })
	b := testbed.Start(t, engine.Config{Slots: 1, Executors: map[string]executors.Executor{jobType: &funcs}})
	flow := b.MustDeploy(oneNode("either", `ref: "${input.ref}"`))
	unknown := b.MustStart(flow, map[string]any{"ref": "unknown"})
	b.MustEnd(b.MustStart(flow, map[string]any{"ref": "known"}), wire.Completed)
	node := b.MustGet(unknown).Nodes["work"]
	require.Equal(t, wire.Queued, node.Status)
	require.Zero(t, node.Attempts)
}
