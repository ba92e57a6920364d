package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/protocol"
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
	fetch.Max, fetch.Worker = min(max(fetch.Max, 1), mostAtOnce), cmp.Or(strings.TrimSpace(fetch.Worker), "http")
	q, err := c.queues.join(c, &fetch)
	if err != nil {
		return nil, err
	}
	defer q.leave(&fetch)
	// The partition that answered first would otherwise get ahead of more urgent ones.
	select {
	case <-q.looked:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for over := time.After(fetch.Wait); ; {
		if tasks, err := q.claim(ctx, &fetch); len(tasks) > 0 || err != nil {
			return tasks, err
		}
		select {
		case <-q.wake:
		case <-over:
			// An announcement may be on its way, so only a look can tell that there is nothing.
			unseen := q.look(ctx)
			if tasks, err := q.claim(ctx, &fetch); len(tasks) > 0 || err != nil {
				return tasks, err
			}
			return []wire.Task{}, unseen
		case <-fetch.Stop:
			return []wire.Task{}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

type pendingClaim = pending[Fetch, []wire.Task]

// claim writes only to the logs of the partitions that are known to have tasks.
func (q *queue) claim(ctx context.Context, fetch *Fetch) (tasks []wire.Task, err error) {
	for _, partition := range q.order() {
		rest := *fetch
		rest.Max -= len(tasks)
		p := q.claims[partition].add(ctx, 0, func() Fetch { return rest })
		if !p.answered() {
			q.client.giveBack(tasks)
			go func() {
				<-p.done
				q.client.giveBack(p.result)
			}()
			return nil, ctx.Err()
		}
		if err = cmp.Or(p.err, err); len(p.result) > 0 {
			tasks = append(tasks, p.result...)
		}
		if len(tasks) == fetch.Max {
			break
		}
	}
	if len(tasks) > 0 {
		return tasks, nil
	}
	return nil, err
}

// giveBack spares the tasks of a caller that has gone the wait for their leases to run out.
func (c *Client) giveBack(tasks []wire.Task) {
	for _, task := range tasks {
		go func() { _ = c.Report(context.Background(), wire.Report{Token: task.Token, Unstarted: true}) }()
	}
}

func sameLease(batch []*pendingClaim, next *Fetch) bool {
	return batch[0].request.Worker == next.Worker && batch[0].request.Lease == next.Lease
}

// sendClaims makes one claim for several fetches, and deals out its tasks.
func (q *queue) sendClaims(partition int, batch []*pendingClaim) error {
	claim, first := q.wanted, batch[0].request
	claim.LeaseMS = first.Lease.Milliseconds()
	for _, p := range batch {
		claim.Max += p.request.Max
	}
	asOf, known := q.hasTasks(partition)
	if !known {
		return nil
	}
	entry := &protocol.Entry{ID: rand.Text(), Exchange: &protocol.Exchange{Worker: first.Worker, Claims: []protocol.Claim{claim}}}
	reply, err := q.client.link.Append(context.Background(), partition, entry)
	if err != nil {
		q.emptied(partition, asOf)
		return err
	}
	if priority, left := reply.Exchange.Backlog[claim.Type]; left {
		q.filled(partition, priority)
	} else {
		q.emptied(partition, asOf)
	}
	for tasks := reply.Exchange.Tasks; len(tasks) > 0; {
		for _, p := range batch {
			if len(tasks) > 0 && len(p.result) < p.request.Max {
				p.result, tasks = append(p.result, tasks[0]), tasks[1:]
			}
		}
	}
	return nil
}
