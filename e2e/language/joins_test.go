package language

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

func TestACompletionThatComesTwiceCountsOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`{flow: f, nodes: {a: {type: manual, ref: a}, b: {type: manual, ref: b}, j: {type: echo, needs: [a, b]}}}`)
		a := r.take("a")
		r.must(r.Complete(r.ctx, a.Token, 1))
		r.Restart()
		r.must(r.Complete(r.ctx, a.Token, 1))
		require.Equal(t, wire.Node{Status: wire.Pending, Remaining: 1}, r.MustGet(id).Nodes["j"])
		r.finish("b", nil)
		r.MustEnd(id, wire.Completed)
		require.Equal(t, []string{"j"}, r.called(id))
	})
}

func TestASkippedBranchLeavesNoCounterAboveZero(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		run := r.MustEnd(r.launch(`
flow: f
nodes:
  x1: {type: echo, when: false}
  x2: {type: echo, needs: x1}
  x3: {type: echo, needs: x2}
  y: {type: echo}
  j: {type: echo, needs: [x3, y]}`), wire.Completed)
		require.Equal(t, []string{"y", "j"}, r.called(run.ID))
		require.Equal(t, wire.Skipped, run.Nodes["x3"].Status)
		for id, node := range run.Nodes {
			require.Zero(t, node.Remaining, id)
		}
	})
}

func TestLeavesThatEndTogetherEndTheRunOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`{flow: f, nodes: {a: {type: manual, ref: a}, b: {type: manual, ref: b}}}`)
		both := &protocol.Exchange{Reports: []wire.Report{{Token: r.take("a").Token}, {Token: r.take("b").Token}}}
		_, err := (*transport.Link)(r.Link()).Append(r.ctx, protocol.FlowPartition("f"), &protocol.Entry{Exchange: both})
		r.must(err)
		r.MustEnd(id, wire.Completed)

		// Events are published in order, so a second "completed" would come before this "cancelled".
		r.must(r.Cancel(r.ctx, r.MustStart("f", nil)))
		names := r.Link().Namespace
		events, err := r.Link().JetStream.Stream(r.ctx, names.LifecycleStream())
		r.must(err)
		var counts map[string]uint64
		testbed.Eventually(t, "the cancel is announced", func() bool {
			info, err := events.Info(r.ctx, jetstream.WithSubjectFilter(">"))
			r.must(err)
			counts = info.State.Subjects
			return counts[names.Lifecycle("f", "cancelled")] > 0
		})
		require.EqualValues(t, 1, counts[names.Lifecycle("f", "completed")])
	})
}

func TestARunThatTimesOutLeavesNoTaskTimerOrSlot(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		run := r.MustEnd(r.launch(`
flow: f
timeout: 200ms
concurrency: {limit: 1}
nodes:
  done: {type: set}
  task: {type: manual}
  nap: {type: sleep, with: {for: 1h}}
  j: {type: echo, needs: [done, task, nap]}`), wire.Failed)
		require.Contains(t, run.Error, "timed out after 200ms")
		require.Equal(t, 2, run.Nodes["j"].Remaining)

		tasks, err := r.Fetch(r.ctx, client.Fetch{Type: "manual"})
		r.must(err)
		require.Empty(t, tasks)
		r.refuses(r.Fire(r.ctx, run.ID, "nap"), wire.Conflict, "has no timer running")
		require.NotEqual(t, wire.Queued, r.MustGet(r.MustStart("f", nil)).Status)
	})
}

func TestTheReportOfASupersededAttemptIsRefused(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`{flow: f, nodes: {a: {type: manual, ref: a}}, output: "${nodes.a}"}`)
		first, err := r.Fetch(r.ctx, client.Fetch{Type: "manual", Lease: 100 * time.Millisecond})
		r.must(err)
		second := r.take("a")
		require.Equal(t, first[0].Key, second.Key)
		require.ErrorIs(t, r.Complete(r.ctx, first[0].Token, "late"), wire.Conflict)
		r.must(r.Complete(r.ctx, second.Token, "in time"))
		r.completes(id, `"in time"`)
	})
}

func TestACancelReachesAGrandchildThatIsStarting(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.MustDeploy(`{flow: grandchild, nodes: {w: {type: wait, with: {signal: never}}}}`)
		r.MustDeploy(`{flow: child, nodes: {w: {type: wait, with: {signal: go}}, call: {needs: w, type: flow, ref: grandchild}}}`)
		r.MustDeploy(`{flow: root, nodes: {call: {type: flow, ref: child}}}`)
		const rounds = 10
		for round := range rounds {
			root := r.MustStart("root", nil)
			r.signal(r.awaitRuns("child", round+1)[round], "go", nil)
			r.must(r.Cancel(r.ctx, root))
		}
		for _, flow := range []string{"root", "child", "grandchild"} {
			for _, id := range r.awaitRuns(flow, rounds) {
				r.MustEnd(id, wire.Cancelled)
			}
		}
	})
}

func TestACancelFreesOneSlotAndOnlyIfTheRunHeldIt(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.MustDeploy(`{flow: f, concurrency: {limit: 2}, nodes: {w: {type: wait, with: {signal: go}}}}`)
		var ids []string
		for range 5 {
			ids = append(ids, r.MustStart("f", nil))
		}
		running := wire.RunFilter{Status: wire.Running}
		r.must(r.Cancel(r.ctx, ids[2]))
		require.Equal(t, ids[:2], r.search(running))
		r.must(r.Cancel(r.ctx, ids[0]))
		r.Restart()
		r.must(r.Cancel(r.ctx, ids[0]))
		require.Equal(t, []string{ids[1], ids[3]}, r.search(running))
	})
}

func TestAForeachOverASkippedNodeIsSkipped(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.MustDeploy(`
flow: f
nodes:
  page: {type: set, when: input.fetch, with: {rows: [1, 2]}}
  other: {type: set}
  rows: {needs: [page, other], foreach: nodes.page.rows, type: set, with: "${item}"}
  otherwise: {needs: [page, other], foreach: "nodes.page?.rows ?? [0]", type: set, with: "${item}"}
output: ${[nodes.rows, nodes.otherwise]}`)
		r.completes(r.MustStart("f", map[string]bool{"fetch": true}), "[[1,2],[1,2]]")
		run := r.completes(r.MustStart("f", map[string]bool{"fetch": false}), "[null,[0]]")
		require.Equal(t, wire.Skipped, run.Nodes["rows"].Status)
	})
}

func TestHistoryCanBeOfOneItem(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		run := r.MustEnd(r.launch(`{flow: f, nodes: {each: {type: echo, foreach: [a, b, c]}}}`), wire.Completed)
		var types []string
		for _, event := range r.history(run.ID, "each[1]") {
			require.Equal(t, 1, *event.Item)
			types = append(types, event.Type)
		}
		require.Equal(t, []string{"node.queued", "attempt.running", "node.completed"}, types)
	})
}
