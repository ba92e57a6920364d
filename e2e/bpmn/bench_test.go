package bpmn_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

const stages = 10

// decisions is a chain of service tasks. Each sets a variable, and a gateway after it tests two conditions.
func decisions() string {
	var model strings.Builder
	for n := range stages {
		model.WriteString(service(fmt.Sprint("work", n), "score", ""))
	}
	model.WriteString("start > work0\n")
	for n := range stages {
		next := fmt.Sprint("work", n+1)
		if n == stages-1 {
			next = "end"
		}
		fmt.Fprintf(&model, "work%d > xor%[1]d\nxor%[1]d > review if score < 10 || vars:exists(hold)\nxor%[1]d > %s if amount / score <= 5000 && tier eq 'gold'\n", n, next)
	}
	return document("decisions", model.String())
}

// BenchmarkConditions keeps 200 runs open. Its nodes include the gateways and events; its tasks went to a worker.
func BenchmarkConditions(b *testing.B) {
	b.Run("embedded", func(b *testing.B) { benchmarkConditions(b, engine.Config{}) })
	b.Run("redis", func(b *testing.B) { benchmarkConditions(b, engine.Config{Redis: testbed.StartRedis(b).URL}) })
}

func benchmarkConditions(b *testing.B, config engine.Config) {
	const open, nodesPerRun = 200, 2*stages + 2
	var tasks atomic.Int64
	config.Executors = map[string]executors.Executor{"func": executors.Func(func(context.Context, *executors.Task) (any, error) {
		return map[string]int64{"score": 10 + tasks.Add(1)}, nil
	})}
	braid := testbed.Start(b, config)
	request := client.Start{Flow: braid.MustDeploy(decisions()), Input: map[string]any{"amount": 1200, "tier": "gold"}}

	b.SetParallelism(max(open/runtime.GOMAXPROCS(0), 1))
	b.ResetTimer()
	b.RunParallel(func(runs *testing.PB) {
		for runs.Next() {
			if run, err := braid.Run(b.Context(), request); assert.NoError(b, err) {
				assert.Equal(b, wire.Completed, run.Status, run.Error)
			}
		}
	})
	b.StopTimer()
	require.EqualValues(b, b.N*stages, tasks.Load())
	b.ReportMetric(float64(b.N*nodesPerRun)/b.Elapsed().Seconds(), "nodes/s")
	b.ReportMetric(float64(b.N*stages)/b.Elapsed().Seconds(), "tasks/s")
}

// BenchmarkInstances should cost the same for each instance at both sizes, although each sets a variable.
func BenchmarkInstances(b *testing.B) {
	braid := testbed.Start(b, engine.Config{})
	flow := braid.MustDeploy(document("instances", tag("serviceTask", "w", `f:expression="${loopCounter}" f:resultVariable="last"`, each("n", "list", "", ""))+"start > w"))
	for _, size := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				run, err := braid.Run(b.Context(), client.Start{Flow: flow, Input: map[string]any{"list": make([]int, size)}})
				require.NoError(b, err)
				require.Equal(b, wire.Completed, run.Status, run.Error)
			}
			b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "instances/s")
		})
	}
}
