//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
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

var quickDiamond = fmt.Sprintf(diamond, "type: quick", "type: quick")

func job(id int) client.Start {
	return client.Start{Flow: "diamond", Key: fmt.Sprint("customer-", id), Input: map[string]int{"id": id}}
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
	flow := fmt.Sprintf(diamond,
		`type: wait, with: {event: paid, match: {id: "${input.id}"}}`,
		`type: absent, with: {id: "${input.id}"}`)
	if err := r.serve(ctx, flow); err != nil {
		return err
	}
	start := func(ctx context.Context, id int) error {
		_, err := r.Start(ctx, job(id))
		return err
	}
	if err := r.fill(ctx, start, r.allWait); err != nil {
		return err
	}
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		r.server.End(signal)
		took, err := r.start(ctx)
		if err := cmp.Or(err, r.allWait(ctx)); err != nil {
			return err
		}
		fmt.Fprintf(r.out, "%v, it was ready again in %v\n", signal, took)
	}
	return nil
}

// finished measures what runs hold on to until their retention ends.
func (r *rig) finished(ctx context.Context) error {
	if err := r.serve(ctx, quickDiamond); err != nil {
		return err
	}
	// An owner takes this long to archive them, and to see its outbox safely published.
	return r.fill(ctx, r.complete, func(ctx context.Context) error { return process.Pause(ctx, 4*time.Second) })
}

// fill makes the runs, waits until they have settled, and reports what they cost.
func (r *rig) fill(ctx context.Context, create func(context.Context, int) error, settled func(context.Context) error) error {
	empty, err := r.usage(ctx)
	if err != nil {
		return err
	}
	if err := inParallel(ctx, r.runs, create); err != nil {
		return err
	}
	if err := process.Retry(ctx, "see the runs settle", settled); err != nil {
		return err
	}
	full, err := r.usage(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(r.out, "%d runs: the server peaked at %s\nbytes a run:", r.runs, megabytes(full.peak))
	for _, place := range slices.Sorted(maps.Keys(full.held)) {
		fmt.Fprintf(r.out, "  %s %d", place, (full.held[place]-empty.held[place])/r.runs)
	}
	fmt.Fprintln(r.out)
	return nil
}

func (r *rig) complete(ctx context.Context, id int) error {
	run, err := r.Run(ctx, job(id))
	if err == nil && run.Status != wire.Completed {
		return errors.New(run.Error)
	}
	return err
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
	if err := r.serve(ctx, quickDiamond); err != nil {
		return err
	}
	var started atomic.Int64
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		stop(inParallel(ctx, math.MaxInt, func(ctx context.Context, id int) error {
			started.Add(1)
			return r.complete(ctx, id)
		}))
	}()
	const samples = 10
	interval := r.period / samples
	var before int64
	for i := 1; i <= samples; i++ {
		if err := process.Pause(ctx, interval); err != nil {
			return err
		}
		used, err := r.usage(ctx)
		if err != nil {
			return err
		}
		now := started.Load()
		rate := float64(now-before) / interval.Seconds()
		fmt.Fprintf(r.out, "%8v  %6.0f runs/s  server %s", time.Duration(i)*interval, rate, megabytes(used.resident))
		for _, place := range slices.Sorted(maps.Keys(used.held)) {
			fmt.Fprintf(r.out, "  %s %s", place, megabytes(used.held[place]))
		}
		fmt.Fprintln(r.out)
		before = now
	}
	return nil
}

func inParallel(ctx context.Context, count int, step func(context.Context, int) error) error {
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range openRuns {
		group.Go(func() error {
			for id := int(taken.Add(1)); id <= count; id = int(taken.Add(1)) {
				if err := step(ctx, id); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
