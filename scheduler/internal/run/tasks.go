package run

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/stats"
	"github.com/braidflow/braid/scheduler/internal/timer"
)

// MaxQueueName is the longest ref that has a queue of its own, and the longest name of a worker.
const MaxQueueName = 255

// TaskKey names an activation. It is the same for every attempt.
func (r *Run) TaskKey(s *Step) string {
	return r.ID + "/" + cmp.Or(origins.Of(s).KeyID, r.Node(s).KeyID) + "/" + strconv.Itoa(s.Index)
}

// queueName is the ref by which workers ask for a task. For http it is the host, or the connection.
func queueName(taskType, ref string, with any) string {
	if taskType == "http" {
		if raw, ok := with.(wire.JSON); ok {
			with = jsonvalue.MustDecode(raw)
		}
		connection, _ := jsonvalue.At(with, "connection").(string)
		ref = cmp.Or(connection, hostOf(ref))
	}
	if ref == "" || len(ref) > MaxQueueName {
		return protocol.NoRef
	}
	return ref
}

// hostOf is lenient, since a URL may still hold references to secrets.
func hostOf(address string) string {
	_, address, _ = strings.Cut(address, "://")
	address = address[:strings.IndexAny(address+"/", "/?#")]
	return address[strings.LastIndexByte(address, '@')+1:]
}

func (r *Run) queue(s *Step) intent.Queue {
	queue := intent.Queue{Type: r.Node(s).Type, Ref: s.Queue}
	switch r.Plan.Priority {
	case "high":
		queue.Priority = protocol.High
	case "low":
		queue.Priority = protocol.Low
	}
	return queue
}

func (r *Run) enqueue(s *Step, node *plan.Node, with any) {
	r.SetState(s, record.Queued)
	r.timeOutAfter(s, r.Now(), node.QueueTimeout)
	s.Queue = queueName(node.Type, s.Ref, with)
	r.Ask(r.env.enqueues.hold(intent.Enqueue{Step: s.Index, Queue: r.queue(s)}))
}

// QueueAgain asks for new places for the queued steps, whose queues were lost.
func (r *Run) QueueAgain() {
	queued := slices.DeleteFunc(r.AllLive(), func(s *Step) bool { return s.State != record.Queued })
	slices.SortFunc(queued, func(a, b *Step) int { return cmp.Compare(a.Index, b.Index) })
	for _, s := range queued {
		r.Ask(r.env.enqueues.hold(intent.Enqueue{Step: s.Index, Queue: r.queue(s)}))
	}
}

// Enqueued tells a step which queue it is in, and returns the ticket that its place there must show.
func (r *Run) Enqueued(s *Step, ref string) (ticket int) {
	s.Queue = ref
	s.Ticket++
	return s.Ticket
}

// Lease gives a queued step to a worker.
func (r *Run) Lease(s *Step, worker string, period time.Duration) {
	r.StartAttempt(s, record.Leased)
	s.Worker = worker
	s.Period = period.Microseconds()
	r.Renew(s)
}

// Task describes a leased step to its worker, all but for the token.
func (r *Run) Task(s *Step) wire.Task {
	node := r.Node(s)
	task := wire.Task{
		Key: r.TaskKey(s), Run: r.ID, Flow: r.Flow, Node: node.ID, Type: node.Type, Ref: s.Ref, Attempt: s.Attempt,
		With: r.JSON(s.With), Secrets: secretsOf(s), TimeoutMS: node.Timeout.Milliseconds(), Trace: r.Body.Trace,
	}
	if node.Type == "mq" {
		task.Chain = r.Chain()
	}
	return task
}

// secretsOf says where a step's ref and parameters refer to secrets.
func secretsOf(s *Step) (secrets []wire.Secret) {
	for _, each := range inputs.Of(s).Secrets {
		secrets = append(secrets, wire.Secret(each))
	}
	return secrets
}

// Renew gives a lease a new period. One timer serves all of a run's leases, so a task that ends in time costs none.
func (r *Run) Renew(s *Step) {
	if s.State == record.Leased {
		s.Renewed = r.Now()
		r.sweepBy(s.Renewed + s.Period)
	}
}

func (r *Run) sweepBy(at int64) {
	if r.Body.Sweep == 0 || at < r.Body.Sweep {
		r.moveTimer(&r.Body.Sweep, at, timer.Sweep, 0)
	}
}

// sweep takes back the leases that have run out. Each has had a whole period since the last outage ended.
func (r *Run) sweep(resumed int64) {
	r.Body.Sweep = 0
	for _, s := range r.AllLive() {
		if s.State != record.Leased {
			continue
		}
		if end := max(s.Renewed, resumed) + s.Period; end > r.Now() {
			r.sweepBy(end)
			continue
		}
		r.measure(s, "lost")
		r.Fail(r.Edit(s.Index), Fault{Lost: true, Message: fmt.Sprintf("the lease of worker %q ran out", s.Worker)})
	}
}

// HoldsAttempt reports whether an attempt is open. A late worker gets its lease back if the same task still waits for one.
func (r *Run) HoldsAttempt(s *Step, attempt int) bool {
	if s.Attempt != attempt {
		return false
	}
	past := FailureOf(s).Past
	if last := len(past) - 1; last >= 0 && past[last].Lost && past[last].Number == attempt && !r.IsOver() {
		r.restoreLease(r.Edit(s.Index))
	}
	return s.State == record.Leased || s.State == record.Callback
}

func (r *Run) restoreLease(s *Step) {
	failure := failures.Edit(s)
	lost := &failure.Past[len(failure.Past)-1]
	waits := s.State == record.Queued || s.State == record.Ready || s.State == record.Parked
	if !waits || s.Has(record.Migrated) {
		// A refusal is final, or a callback could be left to wait for a result that was turned away.
		lost.Lost = false
		return
	}
	r.SetState(s, record.Leased)
	s.Started, s.Worker = lost.Started, lost.Worker
	s.Period = lost.Period
	failure.Past = record.Trimmed(failure.Past[:len(failure.Past)-1])
	failure.Lost = max(failure.Lost-1, 0)
	failure.Error = ""
	r.timeOutAfter(s, s.Started, r.Node(s).Timeout)
	r.Renew(s)
}

// IsRepeat reports whether a report on an attempt that is over says what an earlier one said.
func IsRepeat(s *Step, attempt int, report *wire.Report) bool {
	reportedFailed := func(past Attempt) bool { return past.Number == attempt && past.Reported }
	if slices.ContainsFunc(FailureOf(s).Past, reportedFailed) {
		return report.Error != "" || report.Callback
	}
	return s.Attempt == attempt && s.Has(record.Reported) && report.Error == ""
}

// Report applies what a worker says of an open attempt.
func (r *Run) Report(s *Step, report *wire.Report) {
	switch {
	case report.Unstarted:
		s.Attempt--
		s.Started, s.Worker = 0, ""
		r.Ready(s)
		return
	case report.Callback:
		r.SetState(s, record.Callback)
		return
	}
	s.Flags |= record.Reported
	message := report.Error
	if err := r.Turn().CheckValue("the output", report.Output); err != nil && message == "" {
		message = err.Error()
	}
	if message == "" {
		r.measure(s, "completed")
		r.Complete(s, report.Output)
		return
	}
	r.measure(s, "failed")
	r.Fail(s, Fault{
		Message:   message,
		Code:      record.Shorten(report.Code, record.MaxKey),
		Permanent: report.Permanent,
		After:     time.Duration(min(report.RetryAfterMS, calendar.MaxDuration.Milliseconds())) * time.Millisecond,
	})
}

func (r *Run) measure(s *Step, outcome string) {
	if s.Worker == "" {
		return
	}
	node := r.Node(s)
	sample := stats.Sample{Flow: r.Flow, Run: r.ID, Node: node.ID, Type: node.Type, Outcome: outcome, Attempt: s.Attempt}
	sample.Took = record.Duration(max(r.Now()-s.Started, 0))
	if s.Attempt == 1 {
		sample.Waited = record.Duration(s.Started - s.Queued)
	}
	r.Ask(r.env.measures.hold(intent.Measure{Sample: sample}))
}
