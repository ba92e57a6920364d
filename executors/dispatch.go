package executors

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	// lanesPerPartition lets the next exchange be gathered and logged while one is being committed.
	lanesPerPartition = 2
	// maxReportBytes keeps an exchange within one message, where its reports allow.
	maxReportBytes = 768 << 10
)

// A partition holds what the worker has yet to tell it.
type partition struct {
	reports []wire.Report
	renew   []string
	lanes   [lanesPerPartition]lane
}

// A lane carries one exchange at a time. Each has the next number, so the scheduler can tell a repeat.
type lane struct {
	number uint64
	// sent is zero while the lane is free.
	sent     time.Time
	reserved reservation
}

// A reservation has the slots that one exchange asks of each pool.
type reservation map[*pool]int

func (r reservation) release() {
	for p, slots := range r {
		p.reserved -= slots
	}
	clear(r)
}

// freeLane returns -1 if there is none.
func (p *partition) freeLane() int {
	return slices.IndexFunc(p.lanes[:], func(l lane) bool { return l.sent.IsZero() })
}

// takeReports removes the reports that go in the next exchange.
func (p *partition) takeReports() []wire.Report {
	const overhead = 100
	var count, size int
	for ; count < len(p.reports); count++ {
		report := &p.reports[count]
		size += overhead + len(report.Output) + len(report.Error)
		if size > maxReportBytes && count > 0 {
			break
		}
	}
	taken := p.reports[:count]
	p.reports = append(make([]wire.Report, 0, count), p.reports[count:]...)
	return taken
}

// dispatch sends an exchange to each partition that there is something to say to.
// The tasks that they bring get contexts that derive from tasks.
func (w *Worker) dispatch(ctx, tasks context.Context) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for n, reserved := range w.reserve() {
		part := &w.partitions[n]
		free := part.freeLane()
		if free < 0 || len(reserved)+len(part.reports)+len(part.renew) == 0 {
			continue
		}
		l := &part.lanes[free]
		*l = lane{number: l.number + 1, sent: time.Now(), reserved: reserved}
		entry := &protocol.Entry{ID: fmt.Sprintf("%s/%d", w.id, free), N: l.number, Exchange: w.compose(part, reserved)}
		go w.exchange(ctx, tasks, n, l, entry)
	}
}

// reserve shares each pool's free slots among the partitions that are worth a claim.
func (w *Worker) reserve() (reserved [protocol.Partitions]reservation) {
	if w.draining {
		return reserved
	}
	for _, p := range w.pools {
		shares := p.backlog.Share(p.free(), func(n int) bool { return w.worthClaiming(p, n) })
		for n, slots := range shares {
			if slots == 0 {
				continue
			}
			if reserved[n] == nil {
				reserved[n] = reservation{}
			}
			reserved[n][p] = slots
			p.reserved += slots
			// The answer will say what is left. Until then, the partition is not asked again.
			p.backlog.Clear(n, p.backlog.Version(n))
		}
	}
	return reserved
}

func (w *Worker) worthClaiming(p *pool, n int) bool {
	part := &w.partitions[n]
	// A report may make a successor ready, which the same exchange can then claim.
	mayFollow := len(part.reports) > 0 && p.backlog.Version(n) > 0
	return (p.backlog.Waiting(n) || mayFollow) && part.freeLane() >= 0
}

func (w *Worker) compose(part *partition, reserved reservation) *protocol.Exchange {
	exchange := &protocol.Exchange{Worker: w.id, Reports: part.takeReports(), Renew: part.renew}
	part.renew = nil
	for _, p := range w.pools {
		if slots := reserved[p]; slots > 0 {
			claim := protocol.Claim{Type: p.Type, Refs: p.Refs, Max: slots, LeaseMS: w.config.Lease.Milliseconds()}
			exchange.Claims = append(exchange.Claims, claim)
		}
	}
	return exchange
}

// idle reports whether no task is running, and nothing is unsent or unanswered.
func (w *Worker) idle() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for n := range w.partitions {
		part := &w.partitions[n]
		if len(part.reports) > 0 || slices.ContainsFunc(part.lanes[:], func(l lane) bool { return !l.sent.IsZero() }) {
			return false
		}
	}
	return !slices.ContainsFunc(w.pools, func(p *pool) bool { return p.Busy > 0 })
}
