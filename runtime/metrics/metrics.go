// Package metrics serves Prometheus metrics.
//
//	m := metrics.New()
//	e, err := engine.Start(ctx, engine.Config{Observe: m.Observe, SourceFailed: m.SourceFailed})
//	…
//	http.Handle("/metrics", m.Handler(e.Client))
//
// Counters and histograms describe what this process has scheduled, so they are summed over processes.
// Gauges describe the whole installation, and are the same in each process, even one with no scheduler.
package metrics

import (
	"net/http"
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/scheduler"
)

const prefix = "braid_"

// Bounds of the histograms, in seconds.
var (
	lagBuckets  = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60}
	taskBuckets = []float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 30, 60, 300, 1800}
	runBuckets  = []float64{.005, .025, .1, .25, 1, 2.5, 10, 60, 300, 1800, 3600, 6 * 3600, 24 * 3600, 7 * 24 * 3600}
)

// Metrics holds the measurements of one process.
type Metrics struct {
	registry   *prometheus.Registry
	partitions [protocol.Partitions]struct {
		lag     prometheus.Observer
		entries prometheus.Counter
	}
	attempts, runs, refusals        *prometheus.CounterVec
	sourceFailures                  *prometheus.CounterVec
	attemptTime, queueTime, runTime *prometheus.HistogramVec

	mutex        sync.Mutex
	flows, types bounded[string]
	series       map[subject]*series
}

// New returns metrics that have observed nothing.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), series: map[subject]*series{}}
	m.flows = newBounded(MaxFlows, Other)
	m.types = newBounded(MaxTypes, Other)
	registerer := prometheus.WrapRegistererWithPrefix(prefix, m.registry)
	registerer.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		options := prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}
		return promauto.With(registerer).NewHistogramVec(options, labels)
	}
	m.attempts = counter("attempts_total", "Attempts at tasks that have ended.", "flow", "type", "outcome")
	m.runs = counter("runs_total", "Runs that have ended.", "flow", "status")
	m.refusals = counter("refused_events_total", "Events and scheduled starts that a flow could not use.", "flow")
	m.sourceFailures = counter("source_failures_total",
		"Times that an event source could not read or store, and tried again.", "connection", "event")
	m.attemptTime = histogram("attempt_duration_seconds",
		"Time from the lease of a task to the end of that attempt.", taskBuckets, "flow", "type")
	m.queueTime = histogram("queue_wait_seconds", "Time that a first attempt waited for a worker.", taskBuckets, "type")
	m.runTime = histogram("run_duration_seconds", "Time from the start of a run to its end.", runBuckets, "flow")
	lag := histogram("scheduler_lag_seconds",
		"Time from the logging of a batch's first entry to its commit.", lagBuckets, "partition")
	entries := counter("log_entries_total", "Entries of the log that have been committed.", "partition")
	for n := range m.partitions {
		m.partitions[n].lag = lag.WithLabelValues(strconv.Itoa(n))
		m.partitions[n].entries = entries.WithLabelValues(strconv.Itoa(n))
	}
	return m
}

// Observe is an engine.Config's Observe. It allocates only for a flow, type or outcome that it has not seen.
func (m *Metrics) Observe(batch engine.Batch) {
	partition := &m.partitions[batch.Partition]
	// The log's clock is another machine's, and may be ahead.
	partition.lag.Observe(max(batch.Lag, 0).Seconds())
	partition.entries.Add(float64(batch.Entries))
	// A batch is mostly of one flow, so each kind's last series is kept at hand.
	var recent [scheduler.RefusalSample + 1]struct {
		subject
		*series
	}
	for i := range batch.Samples {
		sample := &batch.Samples[i]
		last := &recent[sample.Kind]
		next := subject{sample.Kind, sample.Flow, sample.Type, sample.Outcome}
		if last.series == nil || last.subject != next {
			last.subject = next
			last.series = m.seriesOf(next)
		}
		last.add(sample)
	}
}

// SourceFailed is an engine.Config's SourceFailed. The file of connections bounds its labels.
func (m *Metrics) SourceFailed(connection, event string) {
	m.sourceFailures.WithLabelValues(connection, event).Inc()
}

// Handler serves the metrics. For each scrape it asks the schedulers, through c, for the state of the installation.
func (m *Metrics) Handler(c *client.Client) http.Handler {
	gauges := prometheus.NewRegistry()
	gauges.MustRegister(newInstallation(c))
	options := promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}
	return promhttp.HandlerFor(prometheus.Gatherers{m.registry, gauges}, options)
}
