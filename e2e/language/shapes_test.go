package language

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/wire"
)

func TestAForeachOverNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`{flow: f, nodes: {each: {type: echo, foreach: []}, next: {type: echo, needs: each, with: "${nodes.each}"}}}`)
		r.MustEnd(id, wire.Completed)
		require.Equal(t, []string{"next[]"}, r.called(id))
	})
}

func TestARetryRunsOnlyTheItemThatFailed(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`
flow: f
nodes:
  each: {type: echo, foreach: "${1..100}", ref: "${item == 57 ? 'fragile' : 'sound'}", with: "${item}"}
output: ${nodes.each == map(1..100,#)}`)
		require.Equal(t, &wire.Progress{Total: 100, Done: 99, Failed: 1}, r.MustEnd(id, wire.Failed).Nodes["each"].Items)
		r.Restart()
		r.mended.Store(true)
		r.must(r.Retry(r.ctx, id))
		r.completes(id, "true")
		require.Equal(t, []string{"each57"}, r.called(id)[100:])
	})
}

func TestABranchOfAnEarlierPassHasNoOutput(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`
flow: f
nodes:
  top: {type: wait, with: {signal: go}}
  x: {needs: top, when: pass == 1, type: echo, with: x}
  y: {needs: top, when: pass == 2, type: echo, with: y}
  last: {needs: [x, y], type: set, with: ["${nodes.x}", "${nodes.y}", "${previous}"], repeat: {from: top, while: pass < 2}}
output: ${nodes.last}`)
		r.signal(id, "go", nil)
		r.AwaitNode(id, "top", wire.Waiting)
		r.Restart()
		r.signal(id, "go", nil)
		r.completes(id, `[null,"y",["x",null,null]]`)
	})
}

func TestALoopInsideALoop(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`
flow: f
nodes:
  top: {type: set}
  inner: {needs: top, type: echo, with: "${pass}", repeat: {while: pass < 2}}
  sibling: {needs: inner, type: echo, with: "${pass}", repeat: {from: top, while: pass < 2}}`)
		r.MustEnd(id, wire.Completed)
		require.Equal(t, []string{"inner1", "inner2", "sibling1", "inner1", "inner2", "sibling2"}, r.called(id))
	})
}

func TestJoinsErrorsAndTablesOutlastARestart(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`
flow: f
nodes:
  quick: {type: set}
  slow: {type: manual, ref: slow}
  optional: {type: echo, ref: fragile, on_error: continue}
  first: {needs: [quick, slow], join: any, type: echo}
  last: {needs: [optional, slow], join: always, type: set, with: "${errors.optional}"}
  size:
    needs: slow
    type: decide
    with: {rules: [{when: nodes.slow > 100, then: large}, {then: small}]}
output: ["${nodes.last}", "${nodes.size}"]`)
		r.AwaitNode(id, "first", wire.Completed)
		r.AwaitNode(id, "optional", wire.Failed)
		r.Restart()
		r.finish("slow", 200)
		r.completes(id, `["broken","large"]`)
		require.ElementsMatch(t, []string{"optional", "first"}, r.called(id))
	})
}

func TestNestedForeachesOutlastARestart(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.MustDeploy(`{flow: row, nodes: {cells: {type: manual, ref: cell, foreach: input.row, parallel: 1, with: "${item}"}}, output: "${nodes.cells}"}`)
		id := r.launch(`{flow: table, nodes: {rows: {type: flow, ref: row, foreach: [[1, 2], [3, 4]], with: {row: "${item}"}}}, output: "${nodes.rows}"}`)
		for cell := range 4 {
			task := r.take("cell")
			if cell == 2 {
				r.Restart()
			}
			r.must(r.Complete(r.ctx, task.Token, wire.JSON(string(task.With)+"0")))
		}
		r.completes(id, "[[10,20],[30,40]]")
	})
}

func TestTimersOutlastARestart(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		ids := map[string]string{
			"timed out after 1s in the queue": r.launch(`{flow: queue, nodes: {a: {type: manual, queue_timeout: 1s, retry: {attempts: 1}}}}`),
			`"a" failed: timed out after 1s`:  r.launch(`{flow: node, nodes: {a: {type: wait, with: {signal: never}, timeout: 1s}}}`),
			"the run timed out after 1s":      r.launch(`{flow: run, timeout: 1s, nodes: {a: {type: manual}}}`),
		}
		sleeper := r.launch(`{flow: sleep, nodes: {a: {type: sleep, with: {for: 1s}}}}`)
		r.Restart()
		for cause, id := range ids {
			require.Contains(t, r.MustEnd(id, wire.Failed).Error, cause)
		}
		run := r.MustEnd(sleeper, wire.Completed)
		require.GreaterOrEqual(t, run.Ended.Sub(run.Created).Seconds(), 1.0)
	})
}

func TestACallbackOutlastsARestart(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		tokens := make(chan string, 2)
		service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			tokens <- request.Header.Get("Braid-Task-Token")
			w.WriteHeader(http.StatusAccepted)
		}))
		defer service.Close()
		id := r.launch(fmt.Sprintf(`{flow: f, nodes: {a: {type: http, ref: %q, with: {mode: callback}}}, output: "${nodes.a}"}`, service.URL))
		r.awaitReason(id, "a", "callback")
		r.Restart()
		r.must(r.Complete(r.ctx, <-tokens, "reported"))
		r.completes(id, `"reported"`)
		require.Empty(t, tokens)
	})
}

func TestCompensationOutlastsARestart(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`
flow: f
nodes:
  reserve: {type: echo, with: 1, compensate: {type: echo, with: "${nodes.reserve}"}}
  charge: {needs: reserve, type: echo, with: 2, compensate: {type: manual, ref: refund}}
  ship: {needs: charge, type: echo, ref: fragile}`)
		refund := r.take("refund")
		r.Restart()
		require.True(t, r.MustGet(id).Compensating)
		require.Equal(t, []string{"reserve1", "charge2", "ship"}, r.called(id))
		r.must(r.Complete(r.ctx, refund.Token, nil))
		r.MustEnd(id, wire.Failed)
		r.mended.Store(true)
		r.must(r.Retry(r.ctx, id))
		r.MustEnd(id, wire.Completed)
		require.Equal(t, []string{"reserve:undo1", "reserve1", "charge2", "ship"}, r.called(id)[3:])
	})
}

func TestRatesAndCachesOutlastARestart(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.MustDeploy(`
flow: f
nodes:
  cached: {type: echo, with: "${input.id}", cache: {for: 1h}}
  limited: {needs: cached, type: echo, rate: {key: input.id, limit: 1, per: 1h}}`)
		r.MustEnd(r.MustStart("f", object{"id": 1}), wire.Completed)
		r.Restart()
		same, other := r.MustStart("f", object{"id": 1}), r.MustStart("f", object{"id": 2})
		r.MustEnd(other, wire.Completed)
		r.awaitReason(same, "limited", "rate")
		require.True(t, r.MustGet(same).Nodes["cached"].Cached)
		require.Empty(t, r.called(same))
	})
}

func TestPrioritiesOutlastARestartAndStarveNone(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		for _, priority := range []string{"low", "high"} {
			r.launch(fmt.Sprintf(`{flow: %s, priority: %[1]s, nodes: {a: {type: manual, ref: a, foreach: "${1..50}"}}}`, priority))
		}
		r.Restart()
		taken := map[string]int{}
		for range 36 {
			taken[r.take("a").Flow]++
		}
		require.InDelta(t, 2, taken["low"], 1, "one task in 17")
	})
}
