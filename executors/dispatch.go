package executors

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/braidflow/braid/executors/internal/room"
	"github.com/braidflow/braid/internal/claim"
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
	reports []report
	renew   []string
	lanes   [lanesPerPartition]lane
}

// A report waits for an exchange. Its output holds room until the exchange is answered.
type report struct {
	wire.Report
	memory *room.Hold
}

func (r *report) size() int {
	const overhead = 100
	return overhead + len(r.Output) + len(r.Error)
}

// A lane carries one exchange at a time. Each has the next number, so the scheduler can tell a repeat.
type lane struct {
	number uint64
	// sent is zero while the lane is free.
	sent     time.Time
	reserved reservation
	memory   []*room.Hold
}

// A reservation has the slots that one exchange asks of each pool.
type reservation map[*pool]claim.Bid

func (r reservation) release() {
	for p, bid := range r {
		p.slots.Withdraw(bid)
	}
	clear(r)
}

// freeLane returns -1 if there is none.
func (p *partition) freeLane() int {
	return slices.IndexFunc(p.lanes[:], func(l lane) bool { return l.sent.IsZero() })
}

// takeReports removes the reports that go in a lane's exchange: the oldest, and all that fit beside it.
// Small ones thus pass large ones.
func (p *partition) takeReports(l *lane) []wire.Report {
	const leftBesideLargest = 64 << 10
	taken := make([]wire.Report, 0, len(p.reports))
	left := maxReportBytes
	p.reports = slices.DeleteFunc(p.reports, func(r report) bool {
		switch {
		case len(taken) == 0:
			left = max(left-r.size(), leftBesideLargest)
		case r.size() > left:
			return false
		default:
			left -= r.size()
		}
		taken = append(taken, r.Report)
		if r.memory != nil {
			l.memory = append(l.memory, r.memory)
		}
		return true
	})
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
		entry := &protocol.Entry{ID: fmt.Sprintf("%s/%d", w.id, free), N: l.number, Exchange: w.compose(part, l)}
		w.exchanges.Go(func() { w.exchange(ctx, tasks, n, l, entry) })
	}
}

// reserve shares each pool's free slots among the partitions that are worth a claim.
func (w *Worker) reserve() (reserved [protocol.Partitions]reservation) {
	if w.draining {
		return reserved
	}
	canAsk := func(n int) bool { return w.partitions[n].freeLane() >= 0 }
	hasReports := func(n int) bool { return len(w.partitions[n].reports) > 0 }
	for _, p := range w.pools {
		for n, bid := range p.slots.Reserve(canAsk, hasReports) {
			if bid == (claim.Bid{}) {
				continue
			}
			if reserved[n] == nil {
				reserved[n] = reservation{}
			}
			reserved[n][p] = bid
		}
	}
	return reserved
}

func (w *Worker) compose(part *partition, l *lane) *protocol.Exchange {
	exchange := &protocol.Exchange{Worker: w.id, Reports: part.takeReports(l), Renew: part.renew}
	part.renew = nil
	for _, p := range w.pools {
		if bid, ok := l.reserved[p]; ok {
			wanted := protocol.Claim{Type: p.Type, Refs: p.Refs, LeaseMS: w.config.Lease.Milliseconds()}
			p.slots.Limit(&wanted, bid)
			exchange.Claims = append(exchange.Claims, wanted)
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
	return !slices.ContainsFunc(w.pools, func(p *pool) bool { return p.slots.Tasks() > 0 })
}
