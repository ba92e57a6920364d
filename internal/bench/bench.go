// Package bench measures a flow through the client, worker, streams and history that users' flows go through.
package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// Config says what to measure.
type Config struct {
	// Shape is chain10, diamond, fan100 or the path of a flow file, whose tasks all become no-ops.
	Shape    string
	Input    wire.JSON
	Inflight int
	// For is how long new runs are started. Those that are open then are waited for, and count.
	For    time.Duration
	Engine engine.Config
}

// A Result is one measurement.
type Result struct {
	Shape          string  `json:"shape"`
	Inflight       int     `json:"inflight"`
	Runs           int     `json:"runs"`
	Nodes          int     `json:"nodes"`
	Seconds        float64 `json:"seconds"`
	RunsPerSecond  float64 `json:"runs_per_s"`
	NodesPerSecond float64 `json:"nodes_per_s"`
	P50            float64 `json:"p50_ms"`
	P99            float64 `json:"p99_ms"`
}

type bench struct {
	Config
	*engine.Engine
	flow *plan.Flow
	// executed is counted by the handler, and completed by the scheduler.
	executed, completed atomic.Int64
}

// Run measures on a throwaway engine, and fails if the counts do not agree.
func Run(ctx context.Context, config Config) (_ *Result, err error) {
	if config.Inflight < 1 || config.For <= 0 {
		return nil, errors.New("a benchmark needs at least one run in flight, and a time to run for")
	}
	file, err := source(config.Shape)
	if err != nil {
		return nil, err
	}
	flows, err := load.Flows(file)
	if err != nil {
		return nil, err
	}
	b := &bench{Config: config, flow: flows[0]}
	if b.Engine, err = engine.Start(ctx, b.engineConfig()); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	if _, err := b.Deploy(ctx, file); err != nil {
		return nil, err
	}
	// One run alone shows how many tasks a run has.
	first, err := b.runOnce(ctx)
	if err != nil {
		return nil, err
	}
	perRun := int(b.executed.Load())
	latencies, took, err := b.drive(ctx)
	if err == nil {
		err = b.check(ctx, first, len(latencies)+1, perRun)
	}
	if err != nil {
		return nil, err
	}
	runs := len(latencies)
	percentile := func(p int) float64 { return latencies[(len(latencies)-1)*p/100].Seconds() * 1000 }
	return &Result{
		Shape:          config.Shape,
		Inflight:       config.Inflight,
		Runs:           runs,
		Nodes:          runs * perRun,
		Seconds:        took.Seconds(),
		RunsPerSecond:  float64(runs) / took.Seconds(),
		NodesPerSecond: float64(runs*perRun) / took.Seconds(),
		P50:            percentile(50),
		P99:            percentile(99),
	}, nil
}

func (b *bench) engineConfig() engine.Config {
	config := b.Config.Engine
	config.Throwaway = true
	config.Executors = map[string]executors.Executor{}
	for _, node := range b.flow.Nodes {
		if node.Kind == plan.Task {
			config.Executors[node.Type] = executors.Func(func(context.Context, *executors.Task) (any, error) {
				b.executed.Add(1)
				return 1, nil
			})
		}
	}
	config.Observe = func(batch engine.Batch) {
		var completed int64
		for i := range batch.Samples {
			if sample := &batch.Samples[i]; sample.Kind == scheduler.AttemptSample && sample.Outcome == string(wire.Completed) {
				completed++
			}
		}
		b.completed.Add(completed)
	}
	return config
}

func (b *bench) runOnce(ctx context.Context) (string, error) {
	run, err := b.Run(ctx, client.Start{Flow: b.flow.ID, Input: b.Input})
	if err != nil {
		return "", err
	}
	if run.Status != wire.Completed {
		return "", fmt.Errorf("a run ended as %s: %s", run.Status, run.Error)
	}
	return run.ID, nil
}

// drive keeps Inflight runs open, and returns their sorted latencies.
func (b *bench) drive(ctx context.Context) ([]time.Duration, time.Duration, error) {
	group, ctx := errgroup.WithContext(ctx)
	lanes := make([][]time.Duration, b.Inflight)
	began := time.Now()
	for i := range lanes {
		group.Go(func() error {
			for start := time.Now(); len(lanes[i]) == 0 || start.Sub(began) < b.For; start = time.Now() {
				if _, err := b.runOnce(ctx); err != nil {
					return err
				}
				lanes[i] = append(lanes[i], time.Since(start))
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Sorted(slices.Values(slices.Concat(lanes...))), time.Since(began), err
}

// check compares what the handler, the scheduler, the lifecycle stream and the history have counted.
func (b *bench) check(ctx context.Context, first string, runs, perRun int) error {
	executed := int(b.executed.Load())
	completed := int(b.completed.Load())
	if executed != runs*perRun || completed != executed {
		return fmt.Errorf("%d runs of %d tasks: the handler ran %d times, and the scheduler completed %d",
			runs, perRun, executed, completed)
	}
	history, err := b.History(ctx, wire.HistoryQuery{Run: first})
	if err != nil {
		return err
	}
	last := history.Events[len(history.Events)-1]
	if history.Next == "" && (last.Type != "run.completed" || len(history.Events) < perRun) {
		return fmt.Errorf("the history of run %s has %d events, and ends with %s", first, len(history.Events), last.Type)
	}
	stream, err := b.Link().JetStream.Stream(ctx, b.Link().Namespace.LifecycleStream())
	if err != nil {
		return err
	}
	// The outbox may trail the runs' ends only briefly, or its work would have been left out of the time.
	poll := time.NewTicker(10 * time.Millisecond)
	over := time.After(time.Second)
	defer poll.Stop()
	for {
		info, err := stream.Info(ctx)
		if err != nil || int(info.State.LastSeq) >= 2*runs {
			return err
		}
		select {
		case <-poll.C:
		case <-over:
			return fmt.Errorf("%d runs started and ended, but %d lifecycle events were published", runs, info.State.LastSeq)
		}
	}
}
