package language

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

var times = flag.Int("times", 1, "multiplies the sizes of the benchmarks")

// atScale runs a benchmark on each store, at a size and at a tenth of it.
func atScale(b *testing.B, full int, measure func(b *testing.B, r *rig, size int)) {
	for _, scale := range []struct {
		name string
		size int
	}{{"tenth", *times * full / 10}, {"full", *times * full}} {
		b.Run(scale.name+"/embedded", func(b *testing.B) { measure(b, plainRig(b, ""), scale.size) })
		b.Run(scale.name+"/redis", func(b *testing.B) { measure(b, plainRig(b, testbed.StartRedis(b).URL), scale.size) })
	}
}

// plainRig is a rig whose worker keeps no record.
func plainRig(t testing.TB, redis string) *rig {
	echo := executors.Func(func(_ context.Context, task *executors.Task) (any, error) { return task.With, nil })
	config := engine.Config{DataDir: t.TempDir(), Redis: redis, Executors: map[string]executors.Executor{"echo": echo}}
	return &rig{Braid: testbed.Start(t, config), t: t, ctx: t.Context()}
}

// startMany starts runs whose input is their number n.
func (r *rig) startMany(flow string, count int) []string {
	const callers = 500
	ids := make([]string, count)
	var next atomic.Int64
	var group errgroup.Group
	for range callers {
		group.Go(func() error {
			for n := int(next.Add(1) - 1); n < count; n = int(next.Add(1) - 1) {
				started, err := r.Start(r.ctx, client.Start{Flow: flow, Input: object{"n": n}})
				if ids[n] = started.Run; err != nil {
					return err
				}
			}
			return nil
		})
	}
	r.must(group.Wait())
	return ids
}

// foreach runs a task for each of some items, and requires the outputs in order.
func (r *rig) foreach(items int) {
	flow := r.MustDeploy(`{flow: f, nodes: {each: {type: echo, foreach: "${0..input.items-1}", with: "${item}"}}, output: "${nodes.each}"}`)
	run, err := r.Run(r.ctx, client.Start{Flow: flow, Input: object{"items": items}})
	r.must(err)
	var outputs []int
	r.must(json.Unmarshal(run.Output, &outputs))
	require.Len(r.t, outputs, items)
	for i, output := range outputs {
		if output != i {
			r.t.Fatalf("output %d is %d", i, output)
		}
	}
}

func TestTheBytesThatAForeachWritesGrowLinearly(t *testing.T) {
	t.Parallel()
	bytesPerItem := func(items int) float64 {
		redis := testbed.StartRedis(t)
		plainRig(t, redis.URL).foreach(items)
		received, err := strconv.Atoi(redis.Client().InfoMap(t.Context(), "stats").Item("Stats", "total_net_input_bytes"))
		require.NoError(t, err)
		return float64(received) / float64(items)
	}
	small, large := bytesPerItem(10_000), bytesPerItem(100_000)
	t.Logf("Redis received %.0f bytes an item for 10,000, and %.0f for 100,000", small, large)
	require.Less(t, large, 2*small)
}

func BenchmarkForeach(b *testing.B) {
	atScale(b, 100_000, func(b *testing.B, r *rig, items int) {
		for b.Loop() {
			r.foreach(items)
		}
	})
}

// An operation is from the publishing of an event to the news that its run has ended.
func BenchmarkOneEventAmongWaits(b *testing.B) {
	atScale(b, 200_000, func(b *testing.B, r *rig, waiting int) {
		flow := r.MustDeploy(`{flow: f, nodes: {paid: {type: wait, with: {event: paid, match: {order: "${input.n}"}}}}}`)
		ids := r.startMany(flow, waiting)
		// A prime stride visits runs all over the store.
		for n := 0; b.Loop(); n = (n + 7919) % waiting {
			r.emit("paid", object{"order": n})
			run, err := r.Wait(r.ctx, ids[n])
			r.must(err)
			require.Equal(b, wire.Completed, run.Status)
			b.StopTimer()
			ids[n] = r.MustStart(flow, object{"n": n})
			b.StartTimer()
		}
	})
}

func BenchmarkAPageOfRuns(b *testing.B) {
	atScale(b, 1_000_000, func(b *testing.B, r *rig, runs int) {
		ids := r.startMany(r.MustDeploy(`{flow: f, nodes: {a: {type: set}}}`), runs)
		const margin = 2000 // ids are not quite in order, and a page must be full
		for n := 0; b.Loop(); n = (n + 7919) % (runs - margin) {
			page, _, err := r.Runs(r.ctx, wire.RunFilter{Page: wire.Page{Cursor: ids[margin+n]}})
			r.must(err)
			require.Len(b, page, wire.DefaultLimit)
		}
	})
}

// An operation is from the moment at which the sleeps of all the runs are due until no run is open.
func BenchmarkTimersDueAtOnce(b *testing.B) {
	atScale(b, 100_000, func(b *testing.B, r *rig, timers int) {
		for b.Loop() {
			b.StopTimer()
			// A trial shows how far ahead the moment must be for all the runs to have started.
			began := time.Now()
			r.startMany(r.MustDeploy(`{flow: f, nodes: {a: {type: set}}}`), timers/10)
			due := time.Now().Add(40 * time.Since(began))
			r.startMany(r.MustDeploy(fmt.Sprintf(`{flow: f, nodes: {nap: {type: sleep, with: {until: %q}}}}`, due.Format(time.RFC3339Nano))), timers)
			require.Positive(b, time.Until(due), "the runs took too long to start")
			time.Sleep(time.Until(due))
			b.StartTimer()
			r.awaitOpenRuns("f", 0)
		}
	})
}

func (r *rig) awaitOpenRuns(flow string, count int) {
	testbed.Eventually(r.t, "the other runs have ended", func() bool {
		stats, err := (*transport.Link)(r.Link()).Ask(r.ctx, protocol.FlowPartition(flow), &protocol.Query{Stats: new(0)})
		return err == nil && stats.Stats.OpenRuns == count
	})
}

// Each of these is a line that is served from its front.
func BenchmarkLines(b *testing.B) {
	for _, line := range []struct {
		name, flow string
		left       int
	}{
		{"queue", `{flow: f, concurrency: {limit: 20}, nodes: {a: {type: echo}}}`, 0},
		{"replace", `{flow: f, concurrency: {overflow: replace}, nodes: {a: {type: manual}}}`, 1},
		{"rate", `{flow: f, nodes: {a: {type: echo, rate: {limit: 50, per: 1ms}}}}`, 0},
	} {
		b.Run(line.name, func(b *testing.B) {
			atScale(b, 100_000, func(b *testing.B, r *rig, runs int) {
				for flow := r.MustDeploy(line.flow); b.Loop(); {
					r.startMany(flow, runs)
					r.awaitOpenRuns(flow, line.left)
				}
			})
		})
	}
}
