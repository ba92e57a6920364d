// Package exchange answers workers: it takes their reports, renews their leases and grants new ones.
package exchange

import (
	"cmp"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/ids"
	"github.com/braidflow/braid/scheduler/internal/limit"
	"github.com/braidflow/braid/scheduler/internal/memo"
	"github.com/braidflow/braid/scheduler/internal/queue"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

const (
	// receiptLife is how long a repeat of a worker's latest exchange, or of a fetch, gets the same leases.
	receiptLife = 10 * time.Minute
	// request is what an exchange's receipt answers.
	request = "exchange"
)

// A Desk is where the workers of one partition are served.
type Desk struct {
	ids    *ids.IDs
	memos  *memo.Memos
	runs   *runs.Table
	queues *queue.Queues
	rates  *limit.Rates
}

// New returns a desk.
func New(source *ids.IDs, memos *memo.Memos, table *runs.Table, queues *queue.Queues, rates *limit.Rates) *Desk {
	return &Desk{source, memos, table, queues, rates}
}

// Apply answers an exchange. One that a later one has overtaken needs no answer.
func (d *Desk) Apply(entry *protocol.Entry) *protocol.Reply {
	if entry.ID == "" {
		answer, _ := d.serve(entry.Exchange)
		return &protocol.Reply{Exchange: answer}
	}
	key := memo.ReceiptKey(entry.ID)
	switch last := d.memos.Recall(key); {
	case last == nil || entry.N > last.N:
		answer, receipt := d.serve(entry.Exchange)
		receipt.N = entry.N
		d.memos.Remember(key, receiptLife, receipt)
		return &protocol.Reply{Exchange: answer}
	case !last.Answers(request):
		return protocol.Reused()
	case entry.N == last.N:
		return &protocol.Reply{Exchange: d.repeat(entry.Exchange, last)}
	}
	return nil
}

func (d *Desk) serve(exchange *protocol.Exchange) (*protocol.Exchanged, *memo.Memo) {
	answer, receipt := &protocol.Exchanged{}, &memo.Memo{Request: request}
	refusals := map[string]*wire.Error{}
	for i := range exchange.Reports {
		report := &exchange.Reports[i]
		if refused := d.take(report.Token, report); refused != nil {
			refusals[report.Token] = refused
		}
	}
	for _, token := range exchange.Renew {
		if refused := d.take(token, nil); refused != nil {
			refusals[token] = refused
		}
	}
	if len(refusals) > 0 {
		answer.Refused = refusals
		receipt.Data = protocol.MustMarshal(answer)
	}
	d.runs.Settle()

	g := d.newGrant(exchange, answer)
	for i := range exchange.Claims {
		if claim := &exchange.Claims[i]; claim.Key != "" {
			g.claimOnce(claim)
		} else {
			g.claim(claim, claim.Max)
		}
	}
	for _, pin := range exchange.Pins {
		answer.Pins = append(answer.Pins, d.propose(pin))
	}
	receipt.Grants = g.attempts
	return answer, receipt
}

// repeat gives the leases of an exchange again, if they still stand.
func (d *Desk) repeat(exchange *protocol.Exchange, receipt *memo.Memo) *protocol.Exchanged {
	answer := &protocol.Exchanged{}
	if receipt.Data != nil {
		_ = protocol.Unmarshal(receipt.Data, answer) // written by serve
	}
	g := d.newGrant(exchange, answer)
	g.again(receipt.Grants)
	for i := range exchange.Claims {
		g.claim(&exchange.Claims[i], 0)
	}
	return answer
}

// take applies a report to the attempt that a token names, or with none, renews its lease.
func (d *Desk) take(token string, report *wire.Report) *wire.Error {
	r, attempt, refused := d.find(token)
	if refused != nil {
		return refused
	}
	return d.runs.Try(r, func() *wire.Error {
		switch s := r.Peek(attempt.Step); {
		case !r.HoldsAttempt(s, attempt.N):
			return refuseLate(r, s, attempt.N, report)
		case report == nil:
			r.Renew(r.Edit(s.Index))
		default:
			r.Report(r.Edit(s.Index), report)
		}
		return nil
	})
}

// refuseLate accepts only the repeat of a report, which does nothing.
func refuseLate(r *run.Run, s *run.Step, attempt int, report *wire.Report) *wire.Error {
	switch node := r.Node(s).ID; {
	case report != nil && run.IsRepeat(s, attempt, report):
		return nil
	case s.Attempt > attempt:
		return wire.Errorf(wire.Conflict, "attempt %d of node %q was superseded by attempt %d", attempt, node, s.Attempt)
	default:
		return wire.Errorf(wire.Conflict, "attempt %d of node %q is over: the node is %s", attempt, node, s.State.Status())
	}
}

func (d *Desk) find(token string) (*run.Run, record.Place, *wire.Error) {
	attempt, refused := d.ids.ParseToken(token)
	if refused != nil {
		return nil, attempt, refused
	}
	var r *run.Run
	fault := turn.Contain(func() { r, refused = d.runs.Read(attempt.Run) })
	refused = cmp.Or(fault, refused)
	return r, attempt, refused
}

// Task returns the one that a token names.
func (d *Desk) Task(token string) (*wire.Task, *wire.Error) {
	r, attempt, refused := d.find(token)
	if refused != nil {
		return nil, refused
	}
	return new(r.Task(r.Peek(attempt.Step))), nil
}
