//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/internal/process"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

// openRuns is how many callers start runs at once.
const openRuns = 200

// diamond takes the settings of its two middle nodes.
const diamond = `flow: diamond
nodes:
  user: {type: quick, with: {id: "${input.id}"}}
  orders: {needs: user, %s}
  account: {needs: user, %s}
  summary: {needs: [orders, account], type: quick}`

func job(id int64) client.Start {
	return client.Start{Flow: "diamond", Key: fmt.Sprint("customer-", id), Input: map[string]int64{"id": id}}
}

func (r *rig) idle(ctx context.Context) error {
	took, err := r.start(ctx)
	if err != nil {
		return err
	}
	before, err := r.usage(ctx)
	if err := cmp.Or(err, process.Pause(ctx, r.period)); err != nil {
		return err
	}
	after, err := r.usage(ctx)
	fmt.Fprintf(r.out, "ready in %v; over %v, %.2f%% of a core and at most %s\n",
		took, r.period, 100*(after.processor-before.processor).Seconds()/r.period.Seconds(), megabytes(after.peak))
	return err
}

// waiting leaves each run with one node done, one waiting for an event, and one queued for a worker that never comes.
func (r *rig) waiting(ctx context.Context) error {
	if err := r.serve(ctx, fmt.Sprintf(diamond, `type: wait, with: {event: paid, match: {id: "${input.id}"}}`, `type: absent, with: {id: "${input.id}"}`)); err != nil {
		return err
	}
	empty, err := r.usage(ctx)
	if err != nil {
		return err
	}
	var started atomic.Int64
	err = inParallel(ctx, func(ctx context.Context) (more bool, err error) {
		if id := started.Add(1); id <= int64(r.runs) {
			_, err = r.Start(ctx, job(id))
			return true, err
		}
		return false, nil
	})
	if err := cmp.Or(err, process.Retry(ctx, "see all runs wait", r.allWait)); err != nil {
		return err
	}
	full, err := r.usage(ctx)
	if err != nil {
		return err
	}
	if fmt.Fprintf(r.out, "%d waiting runs: the server peaked at %s", r.runs, megabytes(full.peak)); r.redis != nil {
		fmt.Fprintf(r.out, "; Redis holds %d bytes a run", (full.redis-empty.redis)/r.runs)
	}
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		r.server.End(signal)
		took, err := r.start(ctx)
		if err := cmp.Or(err, r.allWait(ctx)); err != nil {
			return err
		}
		fmt.Fprintf(r.out, "\n%v, it was ready again in %v", signal, took)
	}
	fmt.Fprintln(r.out)
	return nil
}

func (r *rig) allWait(ctx context.Context) error {
	stats, err := r.Stats(ctx, 0)
	if err != nil {
		return err
	}
	for _, queue := range stats.Queues {
		if queue.Type == "absent" && queue.Depth == r.runs {
			return nil
		}
	}
	return fmt.Errorf("the queues are %+v", stats.Queues)
}

// soak keeps runs going. Once the first have passed their retention, nothing should grow.
func (r *rig) soak(ctx context.Context) error {
	r.server.Args = append(r.server.Args, "--retention", r.retention.String(), "--replay-age", r.retention.String())
	if err := r.serve(ctx, fmt.Sprintf(diamond, "type: quick", "type: quick")); err != nil {
		return err
	}
	var started atomic.Int64
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		stop(inParallel(ctx, func(ctx context.Context) (bool, error) {
			run, err := r.Run(ctx, job(started.Add(1)))
			if err == nil && run.Status != wire.Completed {
				err = errors.New(run.Error)
			}
			return true, err
		}))
	}()
	const samples = 10
	for i, before, interval := 1, int64(0), r.period/samples; i <= samples; i++ {
		if err := process.Pause(ctx, interval); err != nil {
			return err
		}
		used, err := r.usage(ctx)
		if err != nil {
			return err
		}
		now := started.Load()
		if fmt.Fprintf(r.out, "%8v  %6.0f runs/s  server %s", time.Duration(i)*interval, float64(now-before)/interval.Seconds(), megabytes(used.resident)); r.redis != nil {
			fmt.Fprint(r.out, "  Redis ", megabytes(used.redis))
		}
		fmt.Fprintln(r.out)
		before = now
	}
	return nil
}

func inParallel(ctx context.Context, step func(context.Context) (more bool, err error)) error {
	group, ctx := errgroup.WithContext(ctx)
	for range openRuns {
		group.Go(func() error {
			for {
				if more, err := step(ctx); !more || err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}
