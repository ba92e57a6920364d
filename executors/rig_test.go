package executors_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/link"
)

// jobType is a type that Braid does not know.
const jobType = "job"

func startEngine(t *testing.T) *testbed.Braid {
	t.Parallel()
	return testbed.Start(t, engine.Config{})
}

// oneNode is a flow whose node "work" has these further keys.
func oneNode(flow, keys string) string {
	return fmt.Sprintf("flow: %s\nnodes:\n  work: {type: job, %s}\noutput: ${nodes.work}\n", flow, keys)
}

// A worker has its own connection, as one in another process would.
type worker struct {
	link   *link.Link
	stop   context.CancelFunc
	result func() error
}

func startWorker(t *testing.T, b *testbed.Braid, config executors.Config, slots int, executor executors.Func) *worker {
	l, err := link.Dial(b.NATSURL, "")
	require.NoError(t, err)
	return runWorker(t, l, config, slots, executor)
}

func runWorker(t *testing.T, l *link.Link, config executors.Config, slots int, executor executors.Func) *worker {
	if config.Drain == 0 {
		config.Drain = time.Millisecond
	}
	w := executors.New(l, config)
	w.Handle(jobType, executor, slots)
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- w.Run(ctx) }()
	running := &worker{l, stop, sync.OnceValue(func() error { return <-done })}
	t.Cleanup(func() { stop(); _ = running.result(); l.Close() })
	return running
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(testbed.Patience):
		require.FailNow(t, "nothing came in time")
	}
	return value
}

// untilCancelled tells when each task starts, and why its context ended.
func untilCancelled(started chan<- *executors.Task, ended chan<- error) executors.Func {
	return func(ctx context.Context, task *executors.Task) (any, error) {
		started <- task
		<-ctx.Done()
		ended <- context.Cause(ctx)
		return nil, ctx.Err()
	}
}

func succeed(context.Context, *executors.Task) (any, error) { return "done", nil }
