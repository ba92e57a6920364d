package executors_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/wire"
)

func TestAHandlerThatWorksForTenLeasesRunsOnce(t *testing.T) {
	b := startEngine(t)
	const lease = 600 * time.Millisecond
	var calls atomic.Int32
	for range 2 {
		startWorker(t, b, executors.Config{Lease: lease}, 1, func(ctx context.Context, _ *executors.Task) (any, error) {
			calls.Add(1)
			select {
			case <-time.After(10 * lease):
			case <-ctx.Done():
			}
			return nil, ctx.Err()
		})
	}
	run := b.MustEnd(b.MustStart(b.MustDeploy(oneNode("long", "")), nil), wire.Completed)
	require.Equal(t, 1, run.Nodes["work"].Attempts)
	require.EqualValues(t, 1, calls.Load())
}

// die lets a worker take a task, and cuts it off.
func die(t *testing.T, b *testbed.Braid) *executors.Task {
	started, ended := make(chan *executors.Task, 1), make(chan error, 1)
	w := startWorker(t, b, executors.Config{Lease: 300 * time.Millisecond}, 1, untilCancelled(started, ended))
	task := receive(t, started)
	w.link.Close()
	require.ErrorContains(t, w.result(), "connection to NATS was closed")
	require.Error(t, receive(t, ended))
	return task
}

func TestAnotherWorkerTakesOverALostLease(t *testing.T) {
	b := startEngine(t)
	id := b.MustStart(b.MustDeploy(oneNode("orphan", "retry: {attempts: 1}")), nil)
	first := die(t, b)
	started, finish := make(chan *executors.Task, 1), make(chan struct{})
	startWorker(t, b, executors.Config{}, 1, func(_ context.Context, task *executors.Task) (any, error) {
		started <- task
		<-finish
		return "second", nil
	})
	require.Equal(t, first.Key, receive(t, started).Key)
	require.ErrorIs(t, b.Complete(t.Context(), first.Token, "first"), wire.Conflict)
	close(finish)
	require.JSONEq(t, `"second"`, string(b.MustEnd(id, wire.Completed).Output))
}

func TestATaskThatKillsEveryWorkerIsADeadLetter(t *testing.T) {
	b := startEngine(t)
	id := b.MustStart(b.MustDeploy(oneNode("poison", "")), nil)
	for range 5 {
		die(t, b)
	}
	require.Contains(t, b.MustEnd(id, wire.Failed).Nodes["work"].Error, "lost 5 times")
	letters, _, err := b.DeadLetters(t.Context(), wire.DeadFilter{})
	require.NoError(t, err)
	require.Len(t, letters, 1)
}

func TestADrainFinishesWhatRunsAndClaimsNoMore(t *testing.T) {
	b := startEngine(t)
	started, finish := make(chan *executors.Task, 2), make(chan struct{})
	w := startWorker(t, b, executors.Config{Drain: testbed.Patience}, 1, func(ctx context.Context, task *executors.Task) (any, error) {
		started <- task
		<-finish
		return nil, ctx.Err()
	})
	flow := b.MustDeploy(oneNode("drained", ""))
	running := b.MustStart(flow, nil)
	receive(t, started)
	w.stop()
	later := b.MustStart(flow, nil)
	close(finish)
	require.NoError(t, w.result())
	require.Equal(t, wire.Completed, b.MustGet(running).Status, "the report is stored before Run returns")
	require.Equal(t, wire.Queued, b.MustGet(later).Nodes["work"].Status)
}

func TestATaskThatOutlastsTheDrainIsHandedBack(t *testing.T) {
	b := startEngine(t)
	started, ended := make(chan *executors.Task, 1), make(chan error, 1)
	w := startWorker(t, b, executors.Config{Lease: time.Hour}, 1, untilCancelled(started, ended))
	id := b.MustStart(b.MustDeploy(oneNode("returned", "retry: {attempts: 1}")), nil)
	receive(t, started)
	w.stop()
	require.NoError(t, w.result())
	require.ErrorContains(t, receive(t, ended), "shutting down")
	startWorker(t, b, executors.Config{}, 1, succeed)
	require.Equal(t, 1, b.MustEnd(id, wire.Completed).Nodes["work"].Attempts)
}
