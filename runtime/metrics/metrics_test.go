package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/metrics"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// A process is an engine and its metrics.
type process struct {
	*testbed.Braid
	t       *testing.T
	metrics *metrics.Metrics
	handler http.Handler
}

func start(t *testing.T, config engine.Config) process {
	m := metrics.New()
	config.Observe, config.NoBuiltins = m.Observe, true
	b := testbed.Start(t, config)
	return process{b, t, m, m.Handler(b.Client)}
}

func (p process) page() string {
	response := httptest.NewRecorder()
	p.handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Equal(p.t, http.StatusOK, response.Code)
	return response.Body.String()
}

// scrape returns the values by series.
func (p process) scrape() map[string]float64 {
	values := map[string]float64{}
	for line := range strings.Lines(p.page()) {
		if at := strings.LastIndexByte(line, ' '); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			require.NoError(p.t, err)
			values[line[:at]] = value
		}
	}
	return values
}

func (p process) await(series string, want float64) {
	p.t.Helper()
	testbed.Eventually(p.t, fmt.Sprint(series, " is ", want), func() bool {
		value, served := p.scrape()[series]
		return served && value == want
	})
}

// busy has had a run complete after a retry, a run fail and an event refused, and has two tasks that no worker takes.
func busy(t *testing.T) process {
	t.Parallel()
	job := executors.Func(func(_ context.Context, task *executors.Task) (any, error) {
		if task.Ref == "broken" || task.Attempt == 1 {
			return nil, errors.New("not this time")
		}
		return nil, nil
	})
	p := start(t, engine.Config{Executors: map[string]executors.Executor{"job": job}, Slots: 7})
	p.MustDeploy(`
flow: 订单
inputs: {ref: {type: string, required: true}}
triggers: [{event: placed}]
nodes: {work: {type: job, ref: "${input.ref}", retry: {attempts: 2, delay: 1ms}}}`)
	p.MustEnd(p.MustStart("订单", map[string]any{"ref": "sound"}), wire.Completed)
	p.MustEnd(p.MustStart("订单", map[string]any{"ref": "broken"}), wire.Failed)
	p.MustStart(p.MustDeploy(`{flow: stuck, nodes: {a: {type: manual, ref: 'a "b"'}, b: {type: manual, ref: 'a "b"'}}}`), nil)
	require.NoError(t, p.Link().Conn.Publish("braid.events.placed", []byte("{}")))
	p.await(`braid_refused_events_total{flow="订单"}`, 1)
	p.await(`braid_worker_slots{type="job"}`, 7)
	p.metrics.SourceFailed("bus", "placed")
	return p
}

const stuck = `{ref="a \"b\"",type="manual"}`

func TestWhatHappenedIsCounted(t *testing.T) {
	p := busy(t)
	values := p.scrape()
	require.Subset(t, values, map[string]float64{
		`braid_attempts_total{flow="订单",outcome="completed",type="job"}`: 1,
		`braid_attempts_total{flow="订单",outcome="failed",type="job"}`:    3,
		`braid_attempts_total{flow="订单",outcome="lost",type="job"}`:      0,
		`braid_attempt_duration_seconds_count{flow="订单",type="job"}`:     4,
		`braid_runs_total{flow="订单",status="completed"}`:                 1,
		`braid_runs_total{flow="订单",status="failed"}`:                    1,
		`braid_run_duration_seconds_count{flow="订单"}`:                    2,
	})
	require.Subset(t, values, map[string]float64{
		`braid_queue_wait_seconds_count{type="job"}`: 2,
		"braid_queue_depth" + stuck:                  2, "braid_open_runs": 1, "braid_dead_letters": 1, `braid_members{role="scheduler"}`: 1, `braid_members{role="worker"}`: 1,
		"braid_schedulers_answering": 1, "braid_nats_connected": 1, "braid_troubled_partitions": 0,
	})
	partition := fmt.Sprintf(`{partition="%d"}`, protocol.FlowPartition("stuck"))
	for _, series := range []string{"braid_queue_age_seconds" + stuck, "braid_scheduler_lag_seconds_sum" + partition, "braid_log_entries_total" + partition} {
		require.Positive(t, values[series], series)
	}
	for series := range values {
		require.Regexp(t, "^braid_", series)
	}
	problems, err := promlint.New(strings.NewReader(p.page())).Lint()
	require.NoError(t, err)
	require.Empty(t, problems)

	_, err = p.Fetch(t.Context(), client.Fetch{Type: "manual", Max: 2})
	require.NoError(t, err)
	require.Subset(t, p.scrape(), map[string]float64{"braid_queue_depth" + stuck: 0, "braid_queue_age_seconds" + stuck: 0})
}

func TestAProcessWithNoSchedulerReportsOnTheInstallation(t *testing.T) {
	scheduling := busy(t)
	p := start(t, engine.Config{NATS: scheduling.NATSURL, NoScheduler: true})
	values := p.scrape()
	require.Subset(t, values, map[string]float64{"braid_queue_depth" + stuck: 2, "braid_dead_letters": 1, "braid_schedulers_answering": 1})
	require.NotContains(t, p.page(), "braid_runs_total{", "a sum over processes counts each run once")

	require.NoError(t, scheduling.Close())
	values = p.scrape()
	require.Subset(t, values, map[string]float64{"braid_schedulers_answering": 0, "braid_nats_connected": 0})
	require.NotContains(t, values, "braid_dead_letters", "what is not known is not shown as zero")
}

func attempt(flow, taskType string) scheduler.Sample {
	return scheduler.Sample{Kind: scheduler.AttemptSample, Flow: flow, Type: taskType, Outcome: "completed", Attempt: 1, Took: time.Millisecond}
}

func TestLabelsAreBoundedAndNothingGoesUncounted(t *testing.T) {
	t.Parallel()
	p := start(t, engine.Config{})
	var batch engine.Batch
	for n := range metrics.MaxFlows + 3 {
		batch.Samples = append(batch.Samples, attempt(fmt.Sprint("flow", n), "type0"))
	}
	for n := range metrics.MaxTypes + 4 {
		batch.Samples = append(batch.Samples, attempt("flow0", fmt.Sprint("type", n)))
	}
	p.metrics.Observe(batch)
	p.MustDeploy(`{flow: many, nodes: {a: {type: job, ref: "r${index}", foreach: "${input.items}", parallel: 10000}}}`)
	p.MustStart("many", map[string]any{"items": make([]int, metrics.MaxQueues+5)})
	p.await(`braid_queue_depth{ref="(other)",type="(other)"}`, 5)
	require.Subset(t, p.scrape(), map[string]float64{
		`braid_attempts_total{flow="(other)",outcome="completed",type="type0"}`: 3,
		`braid_attempts_total{flow="flow0",outcome="completed",type="(other)"}`: 4,
	})
}

func TestEveryMetricThatIsNamedElsewhereIsServed(t *testing.T) {
	page := busy(t).page()
	for _, path := range []string{"deployments/monitoring/alerts.yaml", "deployments/monitoring/alerts.test.yaml", "deployments/monitoring/dashboard.json", "docs/observability.md"} {
		text, err := os.ReadFile("../../" + path)
		require.NoError(t, err)
		names := regexp.MustCompile(`\bbraid_\w*[a-z]\b`).FindAllString(string(text), -1)
		require.NotEmpty(t, names, path)
		for _, name := range names {
			require.True(t, regexp.MustCompile(`(?m)^(# TYPE )?`+name+`[ {]`).MatchString(page), "%s names %s", path, name)
		}
	}
}

func TestEveryMetricIsDocumented(t *testing.T) {
	docs, err := os.ReadFile("../../docs/observability.md")
	require.NoError(t, err)
	for _, match := range regexp.MustCompile(`# TYPE (\w+)`).FindAllStringSubmatch(busy(t).page(), -1) {
		if name := match[1]; !strings.HasPrefix(name, "braid_go_") && !strings.HasPrefix(name, "braid_process_") {
			require.True(t, strings.Contains(string(docs), "`"+name+"`"), name)
		}
	}
}

func typicalBatch() (batch engine.Batch) {
	for range 10 {
		for range 10 {
			batch.Samples = append(batch.Samples, attempt("chain", "func"))
		}
		batch.Samples = append(batch.Samples, scheduler.Sample{Kind: scheduler.RunSample, Flow: "chain", Outcome: "completed"})
	}
	return batch
}

func TestObserveDoesNotAllocate(t *testing.T) {
	m, batch := metrics.New(), typicalBatch()
	require.Zero(t, testing.AllocsPerRun(100, func() { m.Observe(batch) }))
}

// BenchmarkObserve takes a batch of 100 attempts and 10 runs.
func BenchmarkObserve(b *testing.B) {
	m, batch := metrics.New(), typicalBatch()
	for b.Loop() {
		m.Observe(batch)
	}
}
