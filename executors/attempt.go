package executors

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"

	"github.com/braidflow/braid/executors/internal/room"
	"github.com/braidflow/braid/internal/claim"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/runtime/wire"
)

// Why a task's context ends, besides its timeout.
var (
	errRevoked  = errors.New("the task was cancelled, or given to another worker")
	errShutdown = errors.New("the worker is shutting down")
)

// An attempt is a task that holds a slot.
type attempt struct {
	task      *Task
	token     string
	pool      *pool
	slots     claim.Hold
	memory    room.Holds
	partition int
	granted   time.Time
	renewed   time.Time
	span      trace.Span
	ctx       context.Context
	cancel    context.CancelCauseFunc
}

type taskKey struct{}

// Current returns the task that a context was made for, or nil.
func Current(ctx context.Context) *Task {
	task, _ := ctx.Value(taskKey{}).(*Task)
	return task
}

func (w *Worker) run(a *attempt) {
	var report wire.Report
	defer func() {
		if cause := recover(); cause != nil {
			report = a.report(nil, fmt.Errorf("panic: %v", cause))
			w.loggerFor(a).Error("an executor panicked", zap.String("error", report.Error), zap.Stack("stack"))
		} else if report.Token == "" {
			report = a.report(nil, errors.New("the executor ended its goroutine"))
		}
		w.finish(a, &report)
	}()
	// The methods of the executor's error can panic too.
	report = a.report(a.execute())
}

func (w *Worker) loggerFor(a *attempt) *zap.Logger {
	return w.config.Logger.With(
		zap.String("run", a.task.Run), zap.String("node", a.task.Node), zap.Int("attempt", a.task.Attempt),
	)
}

func (a *attempt) execute() ([]byte, error) {
	ctx := a.startSpan(context.WithValue(a.ctx, taskKey{}, a.task))
	if err := a.memory.Result.Wait(ctx); err != nil {
		return nil, err
	}
	unfilled := *a.task
	switch err := secrets.Fill(a.task); {
	case errors.Is(err, secrets.ErrMissing):
		return nil, err
	case err != nil:
		return nil, Permanent(err)
	}
	timeout := time.Duration(a.task.TimeoutMS) * time.Millisecond
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	result, err := a.pool.executor.Execute(room.With(ctx, &a.memory), a.task)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("timed out after %v", timeout)
	case err != nil, result == nil:
		return nil, err
	}
	output, err := encodeOutput(result)
	if err != nil {
		return nil, err
	}
	return secrets.Cached().RedactOutput(output, &unfilled), nil
}

func encodeOutput(result any) ([]byte, error) {
	output, err := json.Marshal(result)
	if err != nil {
		return nil, fmt.Errorf("the output cannot be JSON: %w", err)
	}
	if !utf8.Valid(output) {
		return nil, errors.New("the output is not UTF-8")
	}
	// The scheduler applies its own limit, which may be lower.
	if len(output) > wire.DefaultMaxValue {
		return nil, fmt.Errorf("the output is %d bytes, and the limit is %d", len(output), wire.DefaultMaxValue)
	}
	return output, nil
}

func (a *attempt) report(output []byte, err error) wire.Report {
	report := wire.Report{Token: a.token, Output: output}
	switch {
	case err == nil:
	case errors.Is(err, ErrCallback):
		report.Callback = true
	case errors.Is(context.Cause(a.ctx), errShutdown):
		report.Unstarted = true
	default:
		const maxError = 8 << 10
		report.Error = protocol.Shorten(cmp.Or(secrets.Redact(err.Error()), "the executor failed"), maxError, maxError/2)
		if failure, ok := errors.AsType[*Failure](err); ok {
			report.Permanent = failure.Permanent
			report.Code = secrets.Redact(failure.Code)
			report.RetryAfterMS = failure.After.Milliseconds()
		}
	}
	return report
}

func (w *Worker) finish(a *attempt, result *wire.Report) {
	a.endSpan(result)
	if result.Error != "" {
		w.loggerFor(a).Info("an attempt failed", zap.String("error", result.Error))
	}
	// The failure of a revoked attempt is no news, and its token may have been granted again.
	stale := result.Error != "" && errors.Is(context.Cause(a.ctx), errRevoked)
	w.update(func() {
		a.cancel(nil)
		a.pool.slots.Free(a.slots)
		a.memory.Transfer.Release()
		a.task = nil // the attempts of an exchange stay in memory together
		current := w.running[a.token] == a
		if current {
			delete(w.running, a.token)
		}
		if stale || !current {
			a.memory.Result.Release()
			return
		}
		const uncounted = 256 // slots bound these
		a.memory.Result.Set(max(len(result.Output)-uncounted, 0))
		part := &w.partitions[a.partition]
		part.reports = append(part.reports, report{Report: *result, memory: &a.memory.Result})
	})
}
