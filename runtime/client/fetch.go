package client

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/runtime/wire"
)

// maxName is the longest ref that has a queue of its own, and the longest name of a worker.
const maxName = 255

// A Fetch asks for tasks. It is for workers that poll, as those on HTTP do; a Go worker uses package executors.
type Fetch struct {
	Type string
	// Ref, if set, limits the tasks to one ref.
	Ref string
	// Max defaults to 1.
	Max int
	// Wait is how long to wait if there is no task.
	Wait time.Duration
	// Lease defaults to 15 s.
	Lease time.Duration
	// Worker names the caller in the history.
	Worker string
	// IdempotencyKey, if set, gives a repeat with the same Type, Ref and Worker the same tasks, through any client,
	// while their leases stand and for up to ten minutes. It costs a second write to the log.
	IdempotencyKey string
	// Stop, once closed, ends the wait early.
	Stop <-chan struct{}
}

// Fetch leases up to Max tasks. It returns none if none came within Wait. References to secrets are not filled in.
func (c *Client) Fetch(ctx context.Context, fetch Fetch) ([]wire.Task, error) {
	if err := names.CheckID(fetch.Type); err != nil {
		return nil, wire.Errorf(wire.Invalid, "the type: %v", err)
	}
	if len(fetch.Ref) > maxName || len(fetch.Worker) > maxName {
		return nil, wire.Errorf(wire.Invalid, "the ref or the worker's name is longer than %d bytes", maxName)
	}
	const mostAtOnce = 1 << 20
	fetch.Max = min(max(fetch.Max, 1), mostAtOnce)
	fetch.Lease = cmp.Or(max(fetch.Lease, 0), wire.DefaultLease)
	fetch.Worker = cmp.Or(strings.TrimSpace(fetch.Worker), "http")
	q, err := c.queues.join(c, &fetch)
	if err != nil {
		return nil, err
	}
	defer q.leave(&fetch)
	// The partition that answered first would otherwise get ahead of more urgent ones.
	select {
	case <-q.polled:
		return q.await(ctx, &fetch)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// await claims each time that there may be tasks, until it has some or the wait is over.
func (q *queue) await(ctx context.Context, fetch *Fetch) ([]wire.Task, error) {
	claim := func() ([]wire.Task, error) { return q.claim(ctx, fetch) }
	var recheck <-chan time.Time
	if fetch.IdempotencyKey != "" {
		keyed := newKeyedFetch(q, fetch)
		claim = func() ([]wire.Task, error) { return keyed.claim(ctx) }
		// Nothing announces the leases that another copy of the fetch gets, so it looks before they could run out.
		recheck = time.Tick(max(fetch.Lease/3, time.Second))
	}
	over := time.After(fetch.Wait)
	for {
		if tasks, err := claim(); len(tasks) > 0 || err != nil {
			return tasks, err
		}
		select {
		case <-q.wake:
		case <-recheck:
		case <-over:
			// An announcement may be on its way, so only a poll can tell that there is nothing.
			pollErr := q.watch.Poll(ctx)
			if tasks, err := claim(); len(tasks) > 0 || err != nil {
				return tasks, err
			}
			return []wire.Task{}, pollErr
		case <-fetch.Stop:
			return []wire.Task{}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
