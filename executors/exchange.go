package executors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	// lanesPerPartition lets the next exchange be gathered and logged while one is being committed.
	lanesPerPartition = 2
	// maxReportBytes keeps an exchange within one message, where its reports allow.
	maxReportBytes = 768 << 10
	// reservationLife keeps a partition that does not answer from holding slots that others could use.
	reservationLife = 2 * time.Second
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
	sent   time.Time
	// reserved has the slots that the exchange on its way asked of each pool.
	reserved map[*pool]int
}

func (p *partition) freeLane() int {
	return slices.IndexFunc(p.lanes[:], func(l lane) bool { return l.sent.IsZero() })
}

func (l *lane) release() {
	for p, slots := range l.reserved {
		p.reserved -= slots
	}
	clear(l.reserved)
}

// dispatch sends an exchange to each partition that there is something to say to. It reports whether the worker has nothing left to do.
func (w *Worker) dispatch(ctx, tasks context.Context) (idle bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var claims [protocol.Partitions]map[*pool]int
	for _, p := range w.pools {
		var among []int
		for n := range w.partitions {
			// A report may make a successor ready, which the same exchange can then claim.
			if part, d := &w.partitions[n], &p.demand[n]; !w.draining && (d.waiting || d.used && len(part.reports) > 0) && part.freeLane() >= 0 {
				among = append(among, n)
			}
		}
		for n, slots := range p.share(among) {
			if slots > 0 {
				if claims[n] == nil {
					claims[n] = map[*pool]int{}
				}
				claims[n][p], p.reserved, p.demand[n].waiting = slots, p.reserved+slots, false
			}
		}
	}
	idle = !slices.ContainsFunc(w.pools, func(p *pool) bool { return p.Busy > 0 })
	for n := range w.partitions {
		part := &w.partitions[n]
		if at := part.freeLane(); at >= 0 && (claims[n] != nil || len(part.reports) > 0 || len(part.renew) > 0) {
			l := &part.lanes[at]
			l.number, l.sent, l.reserved = l.number+1, time.Now(), claims[n]
			go w.exchange(ctx, tasks, n, l, &protocol.Entry{ID: fmt.Sprintf("%s/%d", w.id, at), N: l.number, Exchange: w.compose(part, claims[n])})
		}
		idle = idle && !slices.ContainsFunc(part.lanes[:], func(l lane) bool { return !l.sent.IsZero() })
	}
	return idle
}

func (w *Worker) compose(part *partition, claims map[*pool]int) *protocol.Exchange {
	count := 0
	for size := 0; count < len(part.reports); count++ {
		const overhead = 100
		if size += overhead + len(part.reports[count].Output) + len(part.reports[count].Error); size > maxReportBytes && count > 0 {
			break
		}
	}
	exchange := &protocol.Exchange{Worker: w.id, Reports: part.reports[:count], Renew: part.renew}
	part.reports, part.renew = append(make([]wire.Report, 0, count), part.reports[count:]...), nil
	for _, p := range w.pools {
		if slots := claims[p]; slots > 0 {
			exchange.Claims = append(exchange.Claims, protocol.Claim{Type: p.Type, Refs: p.Refs, Max: slots, LeaseMS: w.config.Lease.Milliseconds()})
		}
	}
	return exchange
}

// exchange sends an entry until it is answered, however long the outage: its reports exist nowhere else.
func (w *Worker) exchange(ctx, tasks context.Context, n int, l *lane, entry *protocol.Entry) {
	reply, err := w.link.Append(ctx, n, entry)
	for errors.Is(err, wire.Unavailable) && ctx.Err() == nil && !w.link.Conn.IsClosed() {
		w.config.Logger.Warn("the scheduler has not answered; trying again", zap.Int("partition", n), zap.Error(err))
		const pause = 250 * time.Millisecond
		time.Sleep(pause)
		reply, err = w.link.Append(ctx, n, entry)
	}
	if err != nil && ctx.Err() == nil {
		w.config.Logger.Error("an exchange was refused", zap.Int("partition", n), zap.Error(err))
	}
	var begun []*attempt
	w.locked(func() {
		l.release()
		if err == nil && reply.Exchange != nil {
			begun = w.receive(tasks, n, l.sent, reply.Exchange)
		}
		l.sent = time.Time{}
	})
	for _, a := range begun {
		go w.run(a)
	}
}

func (w *Worker) receive(tasks context.Context, n int, sent time.Time, answer *protocol.Exchanged) []*attempt {
	for token, refusal := range answer.Refused {
		// A refusal says nothing of a grant that came after the exchange left.
		if a := w.running[token]; a != nil && !a.granted.After(sent) {
			w.config.Logger.Debug("a task is no longer this worker's", zap.String("run", a.task.Run), zap.String("node", a.task.Node), zap.Error(refusal))
			a.cancel(errRevoked)
		}
	}
	begun, now := make([]*attempt, 0, len(answer.Tasks)), time.Now()
	attempts := make([]attempt, len(answer.Tasks))
	for _, p := range w.pools {
		if priority, left := answer.Backlog[p.Type]; left {
			p.demand[n].raise(priority)
		}
	}
	for i := range answer.Tasks {
		task := &answer.Tasks[i]
		if held := w.running[task.Token]; held != nil && held.ctx.Err() == nil {
			held.granted, held.renewed = now, now
			continue
		}
		if _, doubted := w.doubted[task.Token]; doubted {
			w.partitions[n].renew = append(w.partitions[n].renew, task.Token)
		}
		at := slices.IndexFunc(w.pools, func(p *pool) bool {
			return p.Type == task.Type && p.Busy < p.Slots && (p.Refs == nil || len(w.pools) == 1 || slices.Contains(p.Refs, task.Ref))
		})
		if at < 0 || w.draining {
			delete(w.running, task.Token)
			w.partitions[n].reports = append(w.partitions[n].reports, wire.Report{Token: task.Token, Unstarted: true})
			continue
		}
		a := &attempts[i]
		*a = attempt{task: task, token: task.Token, pool: w.pools[at], partition: n, granted: now, renewed: now}
		a.ctx, a.cancel = context.WithCancelCause(tasks)
		w.running[task.Token], begun = a, append(begun, a)
		a.pool.Busy++
	}
	return begun
}

func (w *Worker) keepLeases(now time.Time) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	maps.DeleteFunc(w.doubted, func(_ string, since time.Time) bool { return now.Sub(since) > reservationLife })
	var behind [protocol.Partitions]bool
	for n := range w.partitions {
		behind[n] = len(w.partitions[n].renew) > 0
		for i := range w.partitions[n].lanes {
			if l := &w.partitions[n].lanes[i]; now.Sub(l.sent) > reservationLife {
				l.release()
			}
		}
	}
	for token, a := range w.running {
		if now.Sub(a.renewed) >= w.config.Lease/4 && !behind[a.partition] && a.ctx.Err() == nil {
			a.renewed, w.partitions[a.partition].renew = now, append(w.partitions[a.partition].renew, token)
		}
	}
}
