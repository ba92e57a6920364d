package language

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

const operator = "on-call"

// repair does something as the operator, and after a restart, repeats it under the same idempotency key.
func (r *rig) repair(act func(context.Context) error) {
	r.t.Helper()
	ctx := client.WithIdempotencyKey(client.WithActor(r.ctx, wire.Actor{Name: operator}), rand.Text())
	r.must(act(ctx))
	r.Restart()
	r.must(act(ctx))
}

// requireActs requires all that the operator did in a history.
func (r *rig) requireActs(history []wire.HistoryEvent, want ...string) {
	r.t.Helper()
	var acts []string
	for _, happening := range history {
		if happening.Actor == operator {
			acts = append(acts, strings.TrimSpace(happening.Type+" "+happening.Node))
		}
	}
	require.Equal(r.t, want, acts)
}

const breaksInTheMiddle = `
flow: f
nodes:
  before: {type: echo}
  middle: {needs: before, type: echo, ref: fragile, with: 1}
  after: {needs: middle, type: echo, with: "${nodes.middle}"}`

func TestPauseAndResume(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`{flow: f, nodes: {a: {type: manual, ref: a}, b: {needs: a, type: echo}}}`)
		running := r.take("a")
		r.repair(func(ctx context.Context) error { return r.Pause(ctx, id) })
		r.must(r.Pause(r.ctx, id))
		r.must(r.Complete(r.ctx, running.Token, nil))
		r.awaitReason(id, "b", "paused")
		r.repair(func(ctx context.Context) error { return r.Resume(ctx, id) })
		r.MustEnd(id, wire.Completed)
		r.refuses(r.Pause(r.ctx, id), wire.Conflict, "the run is completed, so it cannot be paused")
		r.refuses(r.Resume(r.ctx, id), wire.Conflict, "the run is completed, so it cannot be resumed")
		r.refuses(r.Cancel(r.ctx, id), wire.Conflict, "the run is completed, so it cannot be cancelled")
		r.requireActs(r.history(id, ""), "run.pause", "run.resume")
	})
}

func TestCancel(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`{flow: f, nodes: {a: {type: manual, ref: a}}}`)
		running := r.take("a")
		r.repair(func(ctx context.Context) error { return r.Cancel(ctx, id) })
		r.MustEnd(id, wire.Cancelled)
		require.ErrorIs(t, r.Complete(r.ctx, running.Token, nil), wire.Conflict)
		r.refuses(r.Retry(r.ctx, id), wire.Conflict, "the run is cancelled")
		r.refuses(r.Cancel(r.ctx, protocol.NewRunID("f")), wire.NotFound, "run")
		r.requireActs(r.history(id, ""), "run.cancel")
	})
}

func TestRetryRunsNothingThatHadCompleted(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(breaksInTheMiddle + "\n  end: {needs: after, type: wait, with: {signal: go}}")
		require.Equal(t, wire.Pending, r.MustEnd(id, wire.Failed).Nodes["after"].Status)
		r.mended.Store(true)
		r.repair(func(ctx context.Context) error {
			defer r.AwaitNode(id, "end", wire.Waiting)
			return r.Retry(ctx, id)
		})
		r.refuses(r.Retry(r.ctx, id), wire.Conflict, "nothing to retry")
		require.Equal(t, []string{"before", "middle1", "middle1", "after1"}, r.called(id))
		r.requireActs(r.history(id, ""), "run.retry")
	})
}

func TestSkipAndRerun(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(breaksInTheMiddle)
		r.MustEnd(id, wire.Failed)
		r.refuses(r.Skip(r.ctx, id, "midle", nil), wire.NotFound, `did you mean "middle"?`)
		r.refuses(r.Skip(r.ctx, id, "before", nil), wire.Conflict, "is completed, so it cannot be skipped")
		r.refuses(r.Rerun(r.ctx, id, "after"), wire.Conflict, "has not run yet")
		r.repair(func(ctx context.Context) error {
			defer r.MustEnd(id, wire.Completed)
			return r.Skip(ctx, id, "middle", 9)
		})
		r.mended.Store(true)
		r.repair(func(ctx context.Context) error {
			defer r.MustEnd(id, wire.Completed)
			return r.Rerun(ctx, id, "middle")
		})
		require.Equal(t, []string{"before", "middle1", "after9", "middle1", "after1"}, r.called(id))
		r.requireActs(r.history(id, ""), "node.skip middle", "node.rerun middle")
	})
}

func TestFire(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`{flow: f, nodes: {nap: {type: sleep, with: {for: 7d}, repeat: {while: pass < 2}}, end: {needs: nap, type: set}}}`)
		r.refuses(r.Fire(r.ctx, id, "end"), wire.Conflict, "has no timer running")
		r.repair(func(ctx context.Context) error { return r.Fire(ctx, id, "nap") })
		require.Equal(t, wire.Waiting, r.MustGet(id).Nodes["nap"].Status, "the repeat must not end the second pass")
		r.must(r.Fire(r.ctx, id, "nap"))
		r.MustEnd(id, wire.Completed)
		r.requireActs(r.history(id, ""), "node.fire nap")
	})
}

func TestDeadLettersAreListedAndRetriedInBulk(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		// There are more than one page holds.
		many := r.launch(`{flow: many, nodes: {each: {type: echo, ref: fragile, foreach: "${1..1100}"}}}`)
		one, other := r.launch(breaksInTheMiddle), r.MustStart("f", nil)
		for _, id := range []string{many, one, other} {
			r.MustEnd(id, wire.Failed)
		}
		letters, _, err := r.DeadLetters(r.ctx, wire.DeadFilter{Flow: "f"})
		r.must(err)
		require.Len(t, letters, 2)
		require.Equal(t, []string{one, "middle", "broken"}, []string{letters[0].Run, letters[0].Node, letters[0].Error})

		r.mended.Store(true)
		r.repair(func(ctx context.Context) error {
			count, err := r.RetryDeadLetters(ctx, "f", "middle")
			require.Equal(t, 2, count)
			return err
		})
		count, err := r.RetryDeadLetters(r.ctx, "", "")
		r.must(err)
		require.Equal(t, 1100, count)
		for _, id := range []string{many, one, other} {
			r.MustEnd(id, wire.Completed)
		}
		r.requireActs(r.history(one, ""), "node.retry middle")
	})
}

func TestMigrate(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(breaksInTheMiddle)
		r.MustEnd(id, wire.Failed)
		r.MustDeploy(`
flow: f
nodes:
  first: {type: echo}
  middle: {needs: first, type: echo, ref: sound, with: 2}
  added: {needs: middle, type: echo}`)
		mapping := map[string]string{"before": "first"}
		plan, err := r.PlanMigration(r.ctx, id, 2, mapping)
		r.must(err)
		require.Equal(t, &wire.MigrationPlan{
			From: 1, To: 2, Kept: map[string]string{"before": "first", "middle": "middle"}, Dropped: []string{"after"}, Added: []string{"added"},
		}, plan)
		require.Equal(t, 1, r.MustGet(id).Version)
		r.refuses(r.Migrate(r.ctx, id, 3, nil), wire.NotFound, "has no version 3")
		r.refuses(r.Migrate(r.ctx, id, 2, map[string]string{"before": "nowhere"}), wire.Invalid, `"nowhere"`)

		r.repair(func(ctx context.Context) error { return r.Migrate(ctx, id, 2, mapping) })
		r.must(r.Migrate(r.ctx, id, 2, mapping))
		r.must(r.Retry(r.ctx, id))
		require.Equal(t, 2, r.MustEnd(id, wire.Completed).Version)
		require.Equal(t, []string{"before", "middle1", "middle2", "added"}, r.called(id))
		r.refuses(r.Migrate(r.ctx, id, 1, nil), wire.Conflict, "the run is completed")
		r.requireActs(r.history(id, ""), "run.migrate")
	})
}

func TestRollBackAndDisable(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		const flow = `{flow: f, triggers: [{event: go}], nodes: {a: {type: set}}, output: ["${input.n}", VERSION]}`
		r.MustDeploy(strings.Replace(flow, "VERSION", "1", 1))
		_, err := r.Rollback(r.ctx, "f", 0)
		r.refuses(err, wire.Conflict, "no version before 1")
		r.MustDeploy(strings.Replace(flow, "VERSION", "2", 1))
		r.repair(func(ctx context.Context) error {
			live, err := r.Rollback(ctx, "f", 0)
			require.NoError(t, err)
			require.Equal(t, 1, live.Version)
			return nil
		})
		r.repair(func(ctx context.Context) error { _, err := r.Disable(ctx, "f"); return err })
		_, err = r.Start(r.ctx, client.Start{Flow: "f"})
		r.refuses(err, wire.Conflict, `the flow "f" is disabled`)
		r.emit("go", object{"n": 1})
		r.repair(func(ctx context.Context) error { _, err := r.Enable(ctx, "f"); return err })
		r.emit("go", object{"n": 2})
		r.completes(r.awaitRuns("f", 1)[0], "[2,1]")

		source, err := r.Flow(r.ctx, "f", 0)
		r.must(err)
		r.requireActs(source.Flow.Changes, "flow.switched", "flow.disabled", "flow.enabled")
	})
}
