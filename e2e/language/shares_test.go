package language

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func (r *rig) stats() *wire.Stats {
	stats, err := r.Stats(r.ctx, 0)
	r.must(err)
	return stats
}

func TestABacklogDoesNotHoldUpOtherFlows(t *testing.T) {
	t.Parallel()
	require.Equal(t, protocol.FlowPartition("big"), protocol.FlowPartition("tiny"))
	require.Less(t, protocol.FlowPartition("big"), protocol.FlowPartition("other-1"))
	r := newRig(t, engine.Config{})
	r.launch(`{flow: big, nodes: {a: {type: manual, ref: x, foreach: "${1..2000}"}}}`)
	near := r.launch(`{flow: tiny, nodes: {a: {type: manual, ref: x}}}`)
	far := r.launch(`{flow: other-1, nodes: {a: {type: manual, ref: x}}}`)
	queues := r.stats().Queues
	require.Len(t, queues, 1)
	require.Equal(t, 2002, queues[0].Depth)

	tasks, err := r.Fetch(r.ctx, client.Fetch{Type: "manual", Ref: "x", Max: 100, Lease: time.Hour})
	r.must(err)
	require.Len(t, tasks, 100)
	for _, run := range []string{near, far} {
		require.True(t, slices.ContainsFunc(tasks, func(task wire.Task) bool { return task.Run == run }))
	}
}

func TestACancelCatchesAGrowingTree(t *testing.T) {
	t.Parallel()
	r := newRig(t, engine.Config{})
	r.MustDeploy(`{flow: pong, nodes: {a: {type: flow, ref: ping, foreach: "${1..2}"}}}`)
	root := r.launch(`{flow: ping, nodes: {a: {type: flow, ref: pong, foreach: "${1..2}"}}}`)
	r.must(r.Cancel(r.ctx, root))
	r.MustEnd(root, wire.Cancelled)
	testbed.Eventually(t, "the tree has ended", func() bool { return r.stats().OpenRuns == 0 })
}

func TestAFlowThatTriggersItselfIsRefused(t *testing.T) {
	t.Parallel()
	for name, flow := range map[string]string{
		"mq":        `{flow: f, triggers: [{event: again}], nodes: {a: {type: mq, ref: braid.events.again}}}`,
		"debounced": `{flow: f, triggers: [{event: again, debounce: {quiet: 1ms}}], nodes: {a: {type: mq, ref: braid.events.again}}}`,
		"lifecycle": `{flow: f, triggers: [{stream: braid_runs, event: braid.runs.f.completed}], nodes: {a: {type: set}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, engine.Config{Sync: engine.SyncInterval})
			r.launch(flow)
			var refused []wire.Refusal
			testbed.Eventually(t, "an event is refused", func() bool {
				refused, _, _ = r.Refusals(r.ctx, wire.Page{})
				return len(refused) > 0
			})
			require.Len(t, refused, 1)
			require.Contains(t, refused[0].Reason, "a chain of 256 runs")
		})
	}
}
