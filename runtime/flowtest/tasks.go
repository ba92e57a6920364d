package flowtest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/files"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	workerName    = "flowtest"
	tasksPerClaim = 1000
)

// A Call is a task as it was handed out.
type Call struct {
	wire.Task
	Time time.Time
	// Number counts the calls of the task's node, in all runs, from 1.
	Number int
}

// A Mock answers a node's tasks.
type Mock struct {
	// Attempt, Item (the index in a foreach) and Call (a Call's Number) limit the mock to some tasks.
	Attempt, Call int
	Item          *int

	// The answer is Func's if there is one, and otherwise Err or Output.
	// Errors mean what they do in an executor: see executors.Permanent.
	Func   func(Call) (any, error)
	Err    error
	Output any
	// Takes is how long the task runs. With Hold, it runs until Report or a timeout ends it.
	Takes time.Duration
	Hold  bool
}

// An attempt is a task that has not been reported on.
type attempt struct {
	Call
	partition int
	report    wire.Report
	// due is zero for a task that is held.
	due    time.Time
	mocked bool
}

// Mock sets the answers of a node, named "NODE" or "FLOW/NODE". A task gets the first that fits it.
func (e *Engine) Mock(node string, mocks ...Mock) { e.mocks[node] = mocks }

// Handle gives the tasks of a type that no mock answers to a real executor.
func (e *Engine) Handle(taskType string, executor executors.Executor) {
	e.executors[taskType] = executor
}

// SetWorkers takes all workers away, so that tasks stay queued, or brings them back.
func (e *Engine) SetWorkers(online bool) {
	e.offline = !online
	e.settle()
}

// Open lists the tasks that are running.
func (e *Engine) Open() []Call {
	calls := make([]Call, len(e.open))
	for i, a := range e.open {
		calls[i] = a.Call
	}
	return calls
}

// Report ends an attempt, as a worker or a service that calls back would.
func (e *Engine) Report(report wire.Report) error {
	partition, err := partitionOf(report.Token)
	if err != nil {
		return err
	}
	e.forget(report.Token)
	reply := must(e.append(partition, exchange(protocol.Exchange{Reports: []wire.Report{report}})))
	if refused := reply.Exchange.Refused[report.Token]; refused != nil {
		return refused
	}
	return nil
}

func exchange(request protocol.Exchange) *protocol.Entry {
	request.Worker = workerName
	return &protocol.Entry{Exchange: &request}
}

func (e *Engine) forget(token string) {
	e.open = slices.DeleteFunc(e.open, func(a *attempt) bool { return a.Token == token })
}

// work reports on the tasks that are due, or else takes those that are queued.
func (e *Engine) work() (worked bool) {
	for n := range e.partitions {
		var request protocol.Exchange
		e.open = slices.DeleteFunc(e.open, func(a *attempt) bool {
			due := a.partition == n && !a.due.IsZero() && !a.due.After(e.now)
			if due {
				request.Reports = append(request.Reports, a.report)
			}
			return due
		})
		if request.Reports == nil && !e.offline {
			for _, taskType := range e.backlog[n] {
				claim := protocol.Claim{Type: taskType, Max: tasksPerClaim, LeaseMS: wire.MaxLease.Milliseconds()}
				request.Claims = append(request.Claims, claim)
			}
		}
		if request.Reports == nil && request.Claims == nil {
			continue
		}
		answer := e.apply(n, exchange(request)).Exchange
		worked = true
		if request.Claims != nil && len(answer.Tasks) == 0 {
			e.backlog[n] = nil
		}
		for _, task := range answer.Tasks {
			e.take(n, task)
		}
	}
	return worked
}

func (e *Engine) take(partition int, task wire.Task) {
	name := task.Flow + "/" + task.Node
	e.counts[name]++
	a := &attempt{Call: Call{Task: task, Time: e.now, Number: e.counts[name]}, partition: partition}
	e.Calls = append(e.Calls, a.Call)
	e.open = append(e.open, a)
	mock, found := e.mockFor(a.Call, slices.Concat(e.mocks[name], e.mocks[task.Node]))
	a.mocked = found
	if !found || mock.Hold {
		return
	}
	if mock.Func != nil {
		mock.Output, mock.Err = mock.Func(a.Call)
	}
	a.report = reportOf(task.Token, mock.Output, mock.Err)
	a.due = e.now.Add(mock.Takes)
}

func (e *Engine) mockFor(call Call, mocks []Mock) (Mock, bool) {
	for _, mock := range mocks {
		if cmp.Or(mock.Attempt, call.Attempt) == call.Attempt && cmp.Or(mock.Call, call.Number) == call.Number &&
			(mock.Item == nil || *mock.Item == e.itemOf(call)) {
			return mock, true
		}
	}
	executor := e.executors[call.Type]
	ctx := files.NewContext(context.Background(), e.files)
	return Mock{Func: func(call Call) (any, error) { return executor.Execute(ctx, &call.Task) }}, executor != nil
}

// itemOf returns a task's index in its foreach, or -1. Only the history has it.
func (e *Engine) itemOf(call Call) int {
	if _, known := e.items[call.Key]; !known {
		for _, event := range must(e.History(call.Run, call.Node)) {
			e.items[event.Key] = *cmp.Or(event.Item, new(-1))
		}
	}
	return e.items[call.Key]
}

func reportOf(token string, output any, err error) wire.Report {
	report := wire.Report{Token: token, Callback: errors.Is(err, executors.ErrCallback)}
	if err == nil {
		report.Output, err = json.Marshal(output)
	}
	if err != nil && !report.Callback {
		report.Error = cmp.Or(err.Error(), "failed")
	}
	if failure, ok := errors.AsType[*executors.Failure](err); ok {
		report.Permanent = failure.Permanent
		report.Code = failure.Code
		report.RetryAfterMS = failure.After.Milliseconds()
	}
	return report
}

func (e *Engine) renewLeases() {
	var tokens [protocol.Partitions][]string
	for _, a := range e.open {
		tokens[a.partition] = append(tokens[a.partition], a.Token)
	}
	for n := range tokens {
		if tokens[n] != nil {
			e.apply(n, exchange(protocol.Exchange{Renew: tokens[n]}))
		}
	}
}

// unmocked names the first open task that nothing answers.
func (e *Engine) unmocked() error {
	for _, a := range e.open {
		if !a.mocked {
			const format = "the node %q of %s waits for a mock: call %d, attempt %d, of %s %s"
			return fmt.Errorf(format, a.Node, a.Flow, a.Number, a.Attempt, a.Type, a.Ref)
		}
	}
	return nil
}
