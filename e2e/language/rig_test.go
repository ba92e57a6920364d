package language

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

type object = map[string]any

// A rig is an engine with a worker for the type "echo", whose tasks return their parameters.
// Those with the ref "fragile" fail for good until mended is set. The test itself takes tasks of the type "manual".
type rig struct {
	*testbed.Braid
	t      testing.TB
	ctx    context.Context
	mended atomic.Bool

	mutex sync.Mutex
	calls []wire.Task
}

func onBothStores(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	testbed.BothStores(t, func(t *testing.T, config engine.Config) { test(t, newRig(t, config)) })
}

func newRig(t testing.TB, config engine.Config) *rig {
	r := &rig{t: t, ctx: t.Context()}
	config.Executors = map[string]executors.Executor{"echo": executors.Func(r.echo)}
	r.Braid = testbed.Start(t, config)
	return r
}

func (r *rig) echo(_ context.Context, task *executors.Task) (any, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.calls = append(r.calls, *task); task.Ref == "fragile" && !r.mended.Load() {
		return nil, executors.Permanent(errors.New("broken"))
	}
	return task.With, nil
}

// called lists the echo tasks of a run in order, each as its node and then its parameters.
func (r *rig) called(run string) (calls []string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, task := range r.calls {
		if task.Run == run {
			calls = append(calls, task.Node+string(task.With))
		}
	}
	return calls
}

// launch deploys a flow and starts a run of it.
func (r *rig) launch(source string) string {
	r.t.Helper()
	return r.MustStart(r.MustDeploy(source), nil)
}

func (r *rig) must(err error) {
	r.t.Helper()
	require.NoError(r.t, err)
}

// refuses requires an error of a kind that names its cause.
func (r *rig) refuses(err error, code wire.Code, cause string) {
	r.t.Helper()
	require.ErrorIs(r.t, err, code)
	require.ErrorContains(r.t, err, cause)
}

// completes waits for a run, and requires its output.
func (r *rig) completes(id, output string) *wire.Run {
	r.t.Helper()
	run := r.MustEnd(id, wire.Completed)
	require.Equal(r.t, output, string(run.Output))
	return run
}

// take leases the manual task with a ref.
func (r *rig) take(ref string) wire.Task {
	r.t.Helper()
	tasks, err := r.Fetch(r.ctx, client.Fetch{Type: "manual", Ref: ref, Wait: testbed.Patience, Lease: time.Hour})
	r.must(err)
	require.Len(r.t, tasks, 1)
	return tasks[0]
}

func (r *rig) finish(ref string, output any) {
	r.t.Helper()
	r.must(r.Complete(r.ctx, r.take(ref).Token, output))
}

func (r *rig) emit(name string, data any) {
	r.t.Helper()
	r.must(r.Emit(r.ctx, name, data))
}

func (r *rig) signal(run, name string, data any) {
	r.t.Helper()
	r.must(r.Signal(r.ctx, run, name, data))
}

// search returns the ids of all the runs that a filter finds, oldest first.
func (r *rig) search(filter wire.RunFilter) (ids []string) {
	r.t.Helper()
	for {
		runs, next, err := r.Runs(r.ctx, filter)
		r.must(err)
		for _, run := range runs {
			ids = append(ids, run.ID)
		}
		if filter.Cursor = next; next == "" {
			slices.Reverse(ids)
			return ids
		}
	}
}

// awaitRuns waits until a flow has a number of runs, and requires that it has no more.
func (r *rig) awaitRuns(flow string, count int) (ids []string) {
	r.t.Helper()
	testbed.Eventually(r.t, flow+" has its runs", func() bool {
		ids = r.search(wire.RunFilter{Flow: flow})
		return len(ids) >= count
	})
	require.Len(r.t, ids, count)
	return ids
}

// awaitRouted waits until a flow has seen every event that has been published.
func (r *rig) awaitRouted(flow string) {
	r.t.Helper()
	events, err := r.Link().JetStream.Stream(r.ctx, r.Link().Namespace.EventStream())
	r.must(err)
	testbed.Eventually(r.t, "the events are routed", func() bool {
		answer, err := (*transport.Link)(r.Link()).Ask(r.ctx, protocol.FlowPartition(flow), &protocol.Query{Routed: true})
		return err == nil && *answer.Routed >= events.CachedInfo().State.LastSeq
	})
}

func (r *rig) history(run, node string) []wire.HistoryEvent {
	r.t.Helper()
	page, err := r.History(r.ctx, wire.HistoryQuery{Run: run, Node: node})
	r.must(err)
	return page.Events
}

func (r *rig) explain(run string) *wire.Explanation {
	r.t.Helper()
	explanation, err := r.Explain(r.ctx, run)
	r.must(err)
	return explanation
}

func (r *rig) awaitReason(run, node, reason string) (wait wire.Wait) {
	r.t.Helper()
	testbed.Eventually(r.t, node+" waits because of "+reason, func() bool {
		wait = r.explain(run).Nodes[node]
		return wait.Reason == reason
	})
	return wait
}
