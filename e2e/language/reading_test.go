package language

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

func TestTheHistoryHasEachAttempt(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`{flow: f, nodes: {a: {type: manual, ref: a, with: [1], retry: {delay: 1ms}}}}`)
		r.must(r.Fail(r.ctx, r.take("a").Token, "busy", false))
		r.finish("a", 2)
		r.Restart()
		var lines []string
		var last time.Time
		for _, h := range r.history(id, "") {
			require.True(t, h.Time.After(last))
			last, lines = h.Time, append(lines, fmt.Sprintf("%s %d %s|%s|%s|%s", h.Type, h.Attempt, h.Worker, h.Input, h.Output, h.Error))
		}
		require.Equal(t, []string{
			"run.started 0 |{}||", "node.queued 0 |||",
			"attempt.running 1 http|[1]||", "attempt.failed 1 http|||busy",
			"attempt.running 2 http|[1]||", "node.completed 2 http||2|",
			"run.completed 0 |||",
		}, lines)
	})
}

func TestExplainSaysWhatEachNodeWaitsFor(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.MustDeploy(`{flow: child, nodes: {w: {type: wait, with: {signal: never}}}}`)
		id := r.launch(`
flow: f
concurrency: {limit: 1}
nodes:
  no_worker: {type: unknown, ref: x}
  running: {type: manual, ref: running}
  backoff: {type: manual, ref: backoff, retry: {delay: 1h}}
  rate: {type: set, rate: {limit: 1, per: 1h}, repeat: {while: true}}
  timer: {type: sleep, with: {for: 1h}}
  signal: {type: wait, with: {signal: go}}
  event: {type: wait, with: {event: paid}}
  child: {type: flow, ref: child}
  items: {type: sleep, foreach: [1, 2], with: {for: 1h}}
  failed: {type: echo, ref: fragile}
  blocked: {needs: failed, type: set}
  done: {type: set}
  predecessors: {needs: [done, timer], type: set}`)
		r.take("running")
		r.must(r.Fail(r.ctx, r.take("backoff").Token, "busy", false))
		r.AwaitNode(id, "failed", wire.Failed)
		r.Restart()

		waits := r.explain(id).Nodes
		require.Len(t, waits, 12)
		for node := range waits {
			require.NotEmpty(t, r.awaitReason(id, node, node).Message)
		}
		require.Equal(t, []string{"timer"}, waits["predecessors"].On)
		require.WithinDuration(t, time.Now().Add(time.Hour), waits["backoff"].Until, 15*time.Minute)

		queued := r.explain(r.MustStart("f", nil))
		require.Equal(t, []string{id}, queued.Holders)
		require.Equal(t, "slot", queued.Nodes["done"].Reason)
	})
}

func TestTheCriticalPathGoesThroughTheSlowBranch(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`
flow: f
nodes:
  top: {type: set}
  slow: {needs: top, type: manual, ref: slow}
  quick: {needs: top, type: set}
  end: {needs: [slow, quick], type: set}`)
		r.finish("slow", nil)
		require.Equal(t, []string{"top", "slow", "end"}, r.explain(id).CriticalPath)
	})
}

func TestSearch(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.MustDeploy(`{flow: ends, nodes: {a: {type: set}}}`)
		r.MustDeploy(`{flow: waits, nodes: {a: {type: wait, with: {signal: go}}}}`)
		var ids []string
		var middle time.Time
		for i, flow := range []string{"ends", "waits", "ends", "waits"} {
			if i == 2 {
				r.Restart()
				middle = r.MustGet(ids[1]).Created.Add(time.Millisecond)
			}
			started, err := r.Start(r.ctx, client.Start{Flow: flow, Key: fmt.Sprint("order/", i/2)})
			r.must(err)
			ids = append(ids, started.Run)
		}
		require.Equal(t, ids, r.search(wire.RunFilter{Page: wire.Page{Limit: 1}}))
		require.Equal(t, []string{ids[0], ids[2]}, r.search(wire.RunFilter{Flow: "ends"}))
		require.Equal(t, []string{ids[1], ids[3]}, r.search(wire.RunFilter{Status: wire.Running}))
		require.Equal(t, ids[2:], r.search(wire.RunFilter{Key: "order/1"}))
		require.Equal(t, ids[3:], r.search(wire.RunFilter{Key: "order/1", Flow: "waits", Status: wire.Running}))
		require.Equal(t, ids[2:], r.search(wire.RunFilter{Since: middle}))
		require.Equal(t, ids[:2], r.search(wire.RunFilter{Until: middle}))
		require.Empty(t, r.search(wire.RunFilter{Flow: "ends", Status: wire.Failed}))
		_, _, err := r.Runs(r.ctx, wire.RunFilter{Status: "done"})
		r.refuses(err, wire.Invalid, "not a status")
	})
}
