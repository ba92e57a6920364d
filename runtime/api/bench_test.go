package api_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/wire"
)

// callers is how many requests a benchmark keeps in flight.
const callers = 64

// flood posts b.N times, and counts until settled returns.
func (s site) flood(b *testing.B, path, body string, status int, settled func()) {
	b.ReportAllocs()
	b.SetParallelism(max(callers/runtime.GOMAXPROCS(0), 1))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if answer, err := s.try(http.MethodPost, path, body); err != nil || answer.status != status {
				b.Errorf("%v %d %s", err, answer.status, answer.body)
				return
			}
		}
	})
	settled()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
}

// completed waits until so many runs have completed.
func (s site) completed(runs int) func() {
	return func() {
		testbed.Eventually(s.t, "every run has completed", func() bool {
			stats, err := s.braid.Stats(s.t.Context(), 60)
			require.NoError(s.t, err)
			sum := 0
			for _, minute := range stats.Minutes {
				sum += minute.Completed
			}
			return sum == runs
		})
	}
}

func BenchmarkStart(b *testing.B) {
	for name, size := range map[string]int{"small": 10, "1KB": 1000, "100KB": 100_000} {
		b.Run(name, func(b *testing.B) {
			s := open(b, api.Config{}, echoFlow)
			s.flood(b, "/v1/flows/echo/runs", `{"input": {"text": "`+strings.Repeat("x", size)+`"}}`, 201, s.completed(b.N))
		})
	}
}

func BenchmarkEvent(b *testing.B) {
	s := open(b, api.Config{}, echoFlow)
	s.flood(b, echoEvent, `{"id": 1}`, 202, s.completed(b.N))
}

// BenchmarkWorkers times the fetch and completion of tasks that are already waiting.
func BenchmarkWorkers(b *testing.B) {
	for _, c := range []struct {
		most  string
		keyed bool
	}{{"1", false}, {"20", false}, {"1", true}, {"20", true}} {
		b.Run(fmt.Sprintf("max=%s/keyed=%t", c.most, c.keyed), func(b *testing.B) {
			s := open(b, api.Config{}, jobFlow)
			var group sync.WaitGroup
			var started atomic.Int64
			for range callers {
				group.Go(func() {
					for started.Add(1) <= int64(b.N) {
						s.braid.MustStart("job", nil)
					}
				})
			}
			group.Wait()
			b.ReportAllocs()
			b.ResetTimer()
			for range callers {
				group.Go(func() { s.workUntilIdle(`{"type": "job", "max": `+c.most+`}`, c.keyed) })
			}
			group.Wait()
			s.completed(b.N)()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "tasks/s")
		})
	}
}

func (s site) workUntilIdle(fetch string, keyed bool) {
	for tasks := []wire.Task{{}}; len(tasks) > 0; {
		caller := s
		if keyed {
			caller = s.with("Idempotency-Key", rand.Text())
		}
		tasks = caller.post("/v1/tasks/fetch", fetch).tasks()
		for _, task := range tasks {
			assert.Equal(s.t, 200, s.report("complete", task, `, "output": 1`).status)
		}
	}
}
