package scheduler

import (
	"slices"
	"time"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// exchangeOnce answers a worker. A repeat of its latest exchange gets the same leases, if they still stand.
func (c *Core) exchangeOnce(entry *wire.Entry) *wire.Reply {
	request, key := entry.Exchange, receiptKey(entry.ID)
	g := &grant{worker: shorten(request.Worker, maxQueueName)}
	if entry.ID != "" {
		if last := c.recall(key); last != nil && entry.N < last.N {
			return nil
		} else if last != nil && entry.N == last.N {
			return c.repeatExchange(request, last, g)
		}
	}
	answer := &wire.Exchanged{}
	refuse := func(token string, refused *wire.Error) {
		if refused != nil {
			if answer.Refused == nil {
				answer.Refused = map[string]*wire.Error{}
			}
			answer.Refused[token] = refused
		}
	}
	for i := range request.Reports {
		report := &request.Reports[i]
		refuse(report.Token, c.withAttempt(report.Token, report, (*run).report))
	}
	for _, token := range request.Renew {
		refuse(token, c.withAttempt(token, nil, (*run).heartbeat))
	}
	c.settle()
	receipt := &record.Memo{N: entry.N}
	if answer.Refused != nil {
		receipt.Data = marshal(answer)
	}
	c.claimAll(request.Claims, g, answer)
	if receipt.Grants = g.places; entry.ID != "" {
		c.remember(key, exchangeLife, receipt)
	}
	return &wire.Reply{Exchange: answer}
}

func (c *Core) claimAll(claims []wire.Claim, g *grant, answer *wire.Exchanged) {
	for i := range claims {
		if priority, left := c.claim(&claims[i], g); left {
			if answer.Backlog == nil {
				answer.Backlog = map[string]wire.Priority{}
			}
			answer.Backlog[claims[i].Type] = priority
		}
	}
	answer.Tasks = g.tasks
}

func (c *Core) repeatExchange(request *wire.Exchange, last *record.Memo, g *grant) *wire.Reply {
	answer := &wire.Exchanged{}
	if last.Data != nil {
		_ = wire.Unmarshal(last.Data, answer) // written by exchangeOnce
	}
	for _, place := range last.Grants {
		if r := c.run(place.Run); r != nil {
			// After a migration, the task could not be written as it was. Its lease is left to run out.
			if s := r.peek(place.Step); s.State == record.Leased && s.Attempt == place.N && s.Worker == g.worker && !s.Has(record.Migrated) {
				r.renewLease(r.at(s.Index))
				g.add(r, s)
			}
		}
	}
	looks := slices.Clone(request.Claims)
	for i := range looks {
		looks[i].Max = 0
	}
	c.claimAll(looks, g, answer)
	return &wire.Reply{Exchange: answer}
}

// withAttempt acts on the open attempt that a token names. The repeat of a report is accepted and does nothing.
func (c *Core) withAttempt(token string, report *wire.Report, act func(*run, *step, *wire.Report)) *wire.Error {
	place, ok := c.parseToken(token)
	if !ok {
		return wire.Errorf(wire.NotFound, "no task has this token")
	}
	r, refused := c.readable(place.Run)
	if refused != nil {
		return refused
	}
	s := r.peek(place.Step)
	if s.Attempt == place.N {
		r.restoreLease(s)
		if s.State == record.Leased || s.State == record.Callback {
			return r.guard(func() { act(r, r.at(s.Index), report) })
		}
	}
	if report != nil && isRepeat(s, place.N, report) {
		return nil
	}
	if s.Attempt > place.N {
		return wire.Errorf(wire.Conflict, "attempt %d of node %q was superseded by attempt %d", place.N, r.node(s).ID, s.Attempt)
	}
	return wire.Errorf(wire.Conflict, "attempt %d of node %q is over: the node is %s", place.N, r.node(s).ID, nodeStatus(s))
}

func isRepeat(s *step, attempt int, report *wire.Report) bool {
	if slices.ContainsFunc(s.More().Past, func(past record.Attempt) bool { return past.Number == attempt && past.Reported }) {
		return report.Error != "" || report.Callback
	}
	return s.Attempt == attempt && s.Has(record.Reported) && report.Error == ""
}

func (r *run) heartbeat(s *step, _ *wire.Report) {
	if s.State == record.Leased {
		r.renewLease(s)
	}
}

func (r *run) report(s *step, report *wire.Report) {
	switch {
	case report.Unstarted:
		s.Attempt, s.Started, s.Worker = s.Attempt-1, 0, ""
		r.ready(s)
		return
	case report.Callback:
		r.setState(s, record.Callback)
		return
	}
	s.Flags |= record.Reported
	f := fault{
		message: report.Error, code: shorten(report.Code, maxKeyLength), permanent: report.Permanent,
		after: time.Duration(min(report.RetryAfterMS, definitions.MaxDuration.Milliseconds())) * time.Millisecond,
	}
	if err := r.c.checkValue("the output", report.Output); err != nil && f.message == "" {
		f.message = err.Error()
	}
	if f.message != "" {
		r.sample(s, "failed")
		r.fail(s, f)
		return
	}
	r.sample(s, "completed")
	r.succeed(s, record.Completed, report.Output)
}
