package call

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/braidflow/braid/executors"
)

// DefaultTimeout bounds a call whose node has no timeout.
const DefaultTimeout = 30 * time.Second

var errNoAnswer = fmt.Errorf("no answer came within %v", DefaultTimeout)

// A Deadline ends a call's context after the default timeout, which begins anew whenever a file's bytes move.
// The time spent waiting for Braid's own store of files, or for memory, does not count.
type Deadline struct {
	// timer is nil if the node's own timeout bounds the call.
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

// Bound limits a call's time. A node's timeout replaces the default, but in callback mode it is for the whole wait.
func (o *Options) Bound(ctx context.Context, task *executors.Task) (context.Context, Deadline) {
	ctx, cancel := context.WithCancelCause(ctx)
	d := Deadline{cancel: cancel}
	if task.TimeoutMS == 0 || o.Mode == Callback {
		d.timer = time.AfterFunc(DefaultTimeout, func() { cancel(errNoAnswer) })
	}
	return ctx, d
}

// End ends the call.
func (d Deadline) End() {
	d.Pause()
	d.cancel(nil)
}

// Pause stops the clock.
func (d Deadline) Pause() {
	if d.timer != nil {
		d.timer.Stop()
	}
}

// Restart gives the call the whole of the default timeout again.
func (d Deadline) Restart() {
	if d.timer != nil {
		d.timer.Reset(DefaultTimeout)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(into []byte) (int, error) { return f(into) }

// Sending wraps a body with files. If one is missing or corrupt, that becomes the cause of the call's end.
func (d Deadline) Sending(body io.ReadCloser) io.ReadCloser {
	read := func(into []byte) (int, error) {
		d.Pause()
		defer d.Restart()
		n, err := body.Read(into)
		if failure, ok := errors.AsType[*executors.Failure](err); ok {
			d.cancel(failure)
		}
		return n, err
	}
	return struct {
		io.Reader
		io.Closer
	}{readerFunc(read), body}
}

// Receiving wraps an answer that is being saved.
func (d Deadline) Receiving(answer io.Reader) io.Reader {
	return readerFunc(func(into []byte) (int, error) {
		d.Restart()
		defer d.Pause()
		return answer.Read(into)
	})
}
