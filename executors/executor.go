// Package executors runs tasks. An Executor does the work of one type of node; a Worker hosts
// executors, and needs only a connection to NATS.
package executors

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/braidflow/braid/runtime/wire"
)

// A Task is one attempt at a node's work. Its Key is the same for every attempt, so use it to make the work idempotent.
type Task = wire.Task

// An Executor runs the tasks of one type. It is called for many at once, and may see a task more than once.
type Executor interface {
	// Execute returns the node's output, which is encoded as JSON. Its context ends when the
	// attempt times out, its run is cancelled, or the worker can wait for it no longer.
	Execute(ctx context.Context, task *Task) (any, error)
}

// Func makes an Executor of a function.
type Func func(ctx context.Context, task *Task) (any, error)

// Execute calls f.
func (f Func) Execute(ctx context.Context, task *Task) (any, error) { return f(ctx, task) }

// A Selective executor is given only the tasks whose ref it lists.
type Selective interface {
	Executor
	Refs() []string
}

// ErrCallback leaves the attempt open until someone reports on it with the task's token.
var ErrCallback = errors.New("the result will be reported with the task's token")

// A Failure is an error that says what should happen next.
type Failure struct {
	Err error
	// Permanent fails the node without another attempt.
	Permanent bool
	// After is the least time before the next attempt.
	After time.Duration
	// Code names a business error, which is not retried, and which a BPMN error boundary can catch.
	Code string
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

func (f Failure) orNil() error {
	if f.Err == nil {
		return nil
	}
	return &f
}

// Permanent marks an error that another attempt would not mend. Like RetryAfter, it leaves nil as it is.
func Permanent(err error) error { return Failure{Err: err, Permanent: true}.orNil() }

// RetryAfter marks an error whose next attempt must wait at least this long.
func RetryAfter(wait time.Duration, err error) error { return Failure{Err: err, After: wait}.orNil() }

// BusinessError gives an error the code by which a BPMN model knows it.
func BusinessError(code string, err error) error {
	return &Failure{Err: cmp.Or(err, errors.New(code)), Code: code}
}
