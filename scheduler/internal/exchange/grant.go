package exchange

import (
	"slices"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
)

// Limits of one answer to a worker. It is told that more is waiting.
const (
	maxTasks = 4096
	maxBytes = 4 << 20
)

// A grant collects the leases of one exchange.
type grant struct {
	*Desk
	worker   string
	answer   *protocol.Exchanged
	attempts []record.Place
	bytes    int
	// namesQueues is set for a worker that shares its slots among the queues.
	namesQueues bool
}

func (d *Desk) newGrant(exchange *protocol.Exchange, answer *protocol.Exchanged) *grant {
	return &grant{
		Desk:        d,
		worker:      record.Shorten(exchange.Worker, run.MaxQueueName),
		answer:      answer,
		namesQueues: slices.ContainsFunc(exchange.Claims, func(c protocol.Claim) bool { return c.SlotBytes > 0 }),
	}
}

// claim leases tasks for up to a number of slots, and notes whether any are left.
func (g *grant) claim(claim *protocol.Claim, slots int) {
	period := wire.DefaultLease
	if claim.LeaseMS > 0 {
		period = time.Duration(min(claim.LeaseMS, wire.MaxLease.Milliseconds())) * time.Millisecond
	}
	left := newAllowance(claim, slots)
	lease := func(r *run.Run, s *run.Step) {
		if queue := s.Queue; g.rates.Take(r, s) {
			r.Lease(s, g.worker, period)
			left.spend(queue, g.add(r, s, queue))
		}
	}
	lines := g.queues.For(claim)
	room := max(min(slots, lines.Depth(), maxTasks-len(g.attempts)), 0)
	g.answer.Tasks = slices.Grow(g.answer.Tasks, room)
	g.attempts = slices.Grow(g.attempts, room)
	for end := len(g.attempts) + room; len(g.attempts) < end && left.Max > 0 && g.bytes < maxBytes; {
		if !lines.Serve(lease) {
			break
		}
		if left.narrowed() {
			lines = g.queues.For(&left.Claim)
		}
	}
	if left.isCapped() {
		lines = g.queues.For(claim)
	}
	if priority, waiting := lines.MostUrgent(); waiting {
		if g.answer.Backlog == nil {
			g.answer.Backlog = map[string]protocol.Priority{}
		}
		g.answer.Backlog[claim.Type] = priority
	}
}

// again renews and adds those of earlier leases that still stand.
func (g *grant) again(attempts []record.Place) {
	for _, attempt := range attempts {
		r, s := g.runs.Step(attempt.Run, attempt.Step)
		if r == nil {
			continue
		}
		stands := s.State == record.Leased && s.Attempt == attempt.N && s.Worker == g.worker
		// After a migration, the task could not be written as it was. Its lease is left to run out.
		if stands && !s.Has(record.Migrated) {
			g.runs.Change(r, func() {
				r.Renew(r.Edit(s.Index))
				g.add(r, s, protocol.NoRef)
			})
		}
	}
}

func (g *grant) add(r *run.Run, s *run.Step, queue string) *wire.Task {
	attempt, task := record.Place{Run: r.ID, Step: s.Index, N: s.Attempt}, r.Task(s)
	task.Token = g.ids.Token(attempt)
	r.Turn().SpendBytes(len(task.With))
	g.answer.Tasks = append(g.answer.Tasks, task)
	g.attempts = append(g.attempts, attempt)
	g.bytes += len(task.With)
	if g.namesQueues {
		g.answer.NameQueue(queue)
	}
	return &g.answer.Tasks[len(g.answer.Tasks)-1]
}
