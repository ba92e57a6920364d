//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/internal/process"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

// Each call returns a random result, and is shown those of its predecessors.
const (
	parentFlow = `flow: %[1]s
triggers: [{event: %[1]s}]
nodes:
  first: {type: chaos, with: {job: "${input.job}", step: first, cargo: "${input.cargo}"}}
  nap: {needs: first, type: sleep, with: {for: 200ms}}
  flaky: {needs: nap, type: chaos, retry: {delay: 100ms, attempts: 10},
    with: {job: "${input.job}", step: flaky, after: ["${nodes.first}"]}}
  items: {needs: first, type: chaos, foreach: "${[0, 1]}",
    with: {job: "${input.job}", step: "item${item}", after: ["${nodes.first}"]}}
  child: {needs: first, type: flow, ref: %[2]s,
    with: {job: "${input.job}", first: "${nodes.first}", cargo: "${input.cargo}"}}
  gate: {needs: first, when: input.gated, type: wait, with: {signal: go}}
  last:
    needs: [flaky, items, child, gate]
    type: chaos
    with: {job: "${input.job}", step: last, cargo: "${input.cargo}",
      after: ["${nodes.flaky}", "${nodes.items[0]}", "${nodes.items[1]}", "${nodes.child}"]}
output: ${nodes.last}`
	childFlow = `flow: %s
nodes: {only: {type: chaos, with: {job: "${input.job}", step: child, cargo: "${input.cargo}", after: ["${input.first}"]}}}
output: ${nodes.only}`
	probeFlow = "flow: %s\nnodes: {only: {type: set}}"
)

// predecessors lists, for each step of a job, whose results it must be shown.
var predecessors = map[string][]string{
	"first": nil,
	"flaky": {"first"},
	"item0": {"first"},
	"item1": {"first"},
	"child": {"first"},
	"last":  {"flaky", "item0", "item1", "child"},
}

// A load starts jobs as a careful caller would: it repeats each request, under the same key, until it is accepted.
type load struct {
	*client.Client
	fail                      func(error)
	parents, children, probes [protocol.Partitions]string

	jobs     int
	starting sync.WaitGroup
	repeats  atomic.Int64
}

// onePerPartition names flows that begin with a prefix.
func onePerPartition(prefix string) (flows [protocol.Partitions]string) {
	left := len(flows)
	for i := 0; left > 0; i++ {
		if flow := fmt.Sprint(prefix, "-", i); flows[protocol.FlowPartition(flow)] == "" {
			flows[protocol.FlowPartition(flow)] = flow
			left--
		}
	}
	return flows
}

func newLoad(ctx context.Context, c *client.Client, fail func(error)) (*load, error) {
	l := &load{
		Client:   c,
		fail:     fail,
		parents:  onePerPartition("job"),
		children: onePerPartition("child"),
		probes:   onePerPartition("probe"),
	}
	for n := range protocol.Partitions {
		elsewhere := l.children[(n+1)%protocol.Partitions]
		sources := []string{
			fmt.Sprintf(childFlow, elsewhere),
			fmt.Sprintf(parentFlow, l.parents[n], elsewhere),
			fmt.Sprintf(probeFlow, l.probes[n]),
		}
		for _, source := range sources {
			if _, err := c.Deploy(ctx, []byte(source)); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

// spread starts the jobs up to a number, evenly over a period.
func (l *load) spread(ctx context.Context, upTo int, period time.Duration) {
	for first := l.jobs; l.jobs < upTo; l.jobs++ {
		job := l.jobs
		l.starting.Go(func() {
			if process.Pause(ctx, period*time.Duration(job-first)/time.Duration(upTo-first)) == nil {
				if err := l.start(ctx, job); err != nil {
					l.fail(err)
				}
			}
		})
	}
}

// start begins half the jobs with an event, and the others with a request and then a signal.
func (l *load) start(ctx context.Context, job int) error {
	flow := l.parents[job/2%protocol.Partitions]
	gated := job%2 == 0
	input := map[string]any{"job": job, "gated": gated, "cargo": cargoOf(job)}
	ctx = client.WithIdempotencyKey(ctx, strconv.Itoa(job))
	if !gated {
		return l.insist(ctx, "emit an event", func(ctx context.Context) error { return l.Emit(ctx, flow, input) })
	}
	var started client.Started
	err := l.insist(ctx, "start a run", func(ctx context.Context) (err error) {
		started, err = l.Start(ctx, client.Start{Flow: flow, Input: input})
		return err
	})
	if err != nil {
		return err
	}
	ctx = client.WithIdempotencyKey(ctx, strconv.Itoa(job)+"/signal")
	return l.insist(ctx, "signal "+started.Run, func(ctx context.Context) error { return l.Signal(ctx, started.Run, "go", nil) })
}

// insist repeats only what Braid says may be repeated. Any other refusal is a wrong answer.
func (l *load) insist(ctx context.Context, what string, request func(context.Context) error) error {
	return process.Retry(ctx, what, func(ctx context.Context) error {
		err := request(ctx)
		if errors.Is(err, wire.Unavailable) {
			l.repeats.Add(1)
		} else if err != nil && ctx.Err() == nil {
			l.fail(fmt.Errorf("cannot %s: %w", what, err))
		}
		return err
	})
}

// probe returns once every partition has stored a new run. It keeps starting them, so that
// it measures Braid, and not the pause before a request is sent again.
func (l *load) probe(ctx context.Context) error {
	const interval, patience = 200 * time.Millisecond, 3 * time.Minute
	var group errgroup.Group
	for n, flow := range l.probes {
		group.Go(func() error {
			probing, stop := context.WithTimeoutCause(ctx, patience, fmt.Errorf("partition %d is stuck", n))
			defer stop()
			for began := true; began; began = process.Pause(probing, interval) == nil {
				go func() {
					entry := &protocol.Entry{Starts: []protocol.Start{{Run: protocol.NewRunID(flow), Flow: flow}}}
					reply, err := (*transport.Link)(l.Link()).Append(probing, n, entry)
					if err == nil && reply.Starts[0].Error == nil {
						stop()
					}
				}()
			}
			if errors.Is(probing.Err(), context.Canceled) && ctx.Err() == nil {
				return nil
			}
			return context.Cause(probing)
		})
	}
	return group.Wait()
}
