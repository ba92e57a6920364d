package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// A process labels this many flows, types and queues by name. Any that it meets later are counted together as Other.
const (
	MaxFlows  = 1000
	MaxTypes  = 50
	MaxQueues = 1000

	Other = "(other)"
)

// bounded lets through the first values of a label, and replaces the rest.
type bounded[T comparable] struct {
	seen  map[T]bool
	limit int
	other T
}

func newBounded[T comparable](limit int, other T) bounded[T] {
	return bounded[T]{seen: map[T]bool{}, limit: limit, other: other}
}

func (b bounded[T]) label(value T) T {
	if !b.seen[value] && len(b.seen) == b.limit {
		return b.other
	}
	b.seen[value] = true
	return value
}

// A subject is what samples have in common if they go to the same series.
type subject struct {
	kind                    scheduler.SampleKind
	flow, taskType, outcome string
}

type series struct {
	count        prometheus.Counter
	took, waited prometheus.Observer
}

func (s *series) add(sample *scheduler.Sample) {
	s.count.Inc()
	if s.took != nil {
		s.took.Observe(sample.Took.Seconds())
	}
	if s.waited != nil && sample.Attempt == 1 {
		s.waited.Observe(sample.Waited.Seconds())
	}
}

func (m *Metrics) seriesOf(of subject) *series {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if found := m.series[of]; found != nil {
		return found
	}
	of.flow = m.flows.label(of.flow)
	if of.kind == scheduler.AttemptSample {
		of.taskType = m.types.label(of.taskType)
	}
	if m.series[of] == nil {
		m.series[of] = m.newSeries(of)
	}
	return m.series[of]
}

// newSeries also begins the subject's other outcomes at zero, since Prometheus sees no increase
// in a series that first appears at one.
func (m *Metrics) newSeries(of subject) *series {
	refusals := m.refusals.WithLabelValues(of.flow)
	for _, status := range []wire.Status{wire.Completed, wire.Failed, wire.Cancelled} {
		m.runs.WithLabelValues(of.flow, string(status))
	}
	switch of.kind {
	case scheduler.RefusalSample:
		return &series{count: refusals}
	case scheduler.RunSample:
		return &series{count: m.runs.WithLabelValues(of.flow, of.outcome), took: m.runTime.WithLabelValues(of.flow)}
	}
	for _, outcome := range []string{"completed", "failed", "timeout", "lost"} {
		m.attempts.WithLabelValues(of.flow, of.taskType, outcome)
	}
	return &series{
		count: m.attempts.WithLabelValues(of.flow, of.taskType, of.outcome),
		took:  m.attemptTime.WithLabelValues(of.flow, of.taskType), waited: m.queueTime.WithLabelValues(of.taskType),
	}
}
