package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
)

// These methods are for workers that poll, as those on HTTP do. A Go worker uses package executors.

// A Fetch asks for tasks.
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
	// Stop, once closed, ends the wait early. Unlike the end of the context, it abandons no lease.
	Stop <-chan struct{}
}

// NoReason is the error of an attempt that was failed without one.
const NoReason = "the worker gave no reason"

// A fetcher shares the turns of fetches among partitions, as a worker shares its slots.
type fetcher struct {
	mutex  sync.Mutex
	served [wire.Partitions]float64
}

// Fetch leases up to Max tasks. It returns none if none came within Wait. References to secrets are not filled in.
func (c *Client) Fetch(ctx context.Context, fetch Fetch) ([]wire.Task, error) {
	if err := definitions.CheckID(fetch.Type); err != nil {
		return nil, wire.Errorf(wire.Invalid, "the type: %v", err)
	}
	claim := wire.Claim{Type: fetch.Type, Max: max(fetch.Max, 1), LeaseMS: fetch.Lease.Milliseconds()}
	if fetch.Ref != "" {
		claim.Refs = []string{fetch.Ref}
	}
	announced := make(chan *nats.Msg, 1)
	subscription, err := c.link.Conn.Subscribe(c.link.Namespace.Tasks(fetch.Type, fetch.Ref), func(msg *nats.Msg) {
		select {
		case announced <- msg:
		default:
		}
	})
	if err != nil {
		return nil, wire.Errorf(wire.Unavailable, "%v", err)
	}
	defer func() { _ = subscription.Unsubscribe() }()
	worker := cmp.Or(fetch.Worker, "http")
	member := &wire.Member{ID: worker + "/" + fetch.Type + "/" + fetch.Ref, Role: wire.RoleWorker, Pools: []wire.Pool{{Type: fetch.Type, Refs: claim.Refs, Slots: claim.Max}}}
	present, over := time.NewTicker(time.Second), time.After(fetch.Wait)
	defer present.Stop()
	for look := true; ; {
		_ = c.link.Announce(member) // it only informs explain
		if look {
			if tasks, err := c.claim(ctx, worker, claim); len(tasks) > 0 || err != nil {
				return tasks, err
			}
		}
		select {
		case <-announced:
			look = true
		case <-present.C:
			look = false
		case <-over:
			return []wire.Task{}, nil
		case <-fetch.Stop:
			return []wire.Task{}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

type backlog struct {
	partition int
	priority  wire.Priority
}

// claim writes only to the logs of the partitions that have tasks.
func (c *Client) claim(ctx context.Context, worker string, claim wire.Claim) (tasks []wire.Task, err error) {
	waiting, err := collect(ctx, c, "", &wire.Query{Backlog: &claim}, func(a *wire.Answer) []*wire.Priority { return []*wire.Priority{a.Backlog} })
	var backlogs []backlog
	for partition, priority := range waiting {
		if priority != nil {
			backlogs = append(backlogs, backlog{partition, *priority})
		}
	}
	for _, b := range c.fetcher.order(backlogs) {
		entry := &wire.Entry{ID: rand.Text(), Exchange: &wire.Exchange{Worker: worker, Claims: []wire.Claim{claim}}}
		reply, err := c.link.Append(ctx, b.partition, entry)
		if err != nil && tasks == nil {
			return nil, err
		} else if err != nil {
			break
		}
		tasks = append(tasks, reply.Exchange.Tasks...)
		if claim.Max -= len(reply.Exchange.Tasks); claim.Max == 0 {
			break
		}
	}
	return tasks, err
}

// order puts first the partition whose turn it is.
func (f *fetcher) order(backlogs []backlog) []backlog {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	due := func(b backlog) float64 { return f.served[b.partition] + 1/float64(b.priority.Weight()) }
	slices.SortFunc(backlogs, func(a, b backlog) int { return cmp.Compare(due(a), due(b)) })
	if len(backlogs) > 1 {
		f.served[backlogs[0].partition] = due(backlogs[0])
		least := f.served[slices.MinFunc(backlogs, func(a, b backlog) int { return cmp.Compare(f.served[a.partition], f.served[b.partition]) }).partition]
		for n := range f.served {
			f.served[n] = max(f.served[n]-least, 0)
		}
	}
	return backlogs
}

// Complete ends an attempt with an output. A repeat is harmless; wire.Conflict means that the attempt was superseded or cancelled.
func (c *Client) Complete(ctx context.Context, token string, output any) error {
	encoded, err := encode("the output", output)
	if err != nil {
		return err
	}
	return c.Report(ctx, wire.Report{Token: token, Output: encoded})
}

// Fail ends an attempt with an error. A permanent one is not retried.
func (c *Client) Fail(ctx context.Context, token, message string, permanent bool) error {
	return c.Report(ctx, wire.Report{Token: token, Error: cmp.Or(message, NoReason), Permanent: permanent})
}

// Report is Complete and Fail in full.
func (c *Client) Report(ctx context.Context, report wire.Report) error {
	return c.tell(ctx, report.Token, &wire.Exchange{Reports: []wire.Report{report}})
}

// Heartbeat renews an attempt's lease.
func (c *Client) Heartbeat(ctx context.Context, token string) error {
	return c.tell(ctx, token, &wire.Exchange{Renew: []string{token}})
}

func (c *Client) tell(ctx context.Context, token string, exchange *wire.Exchange) error {
	partition, err := runPartition(token)
	if err != nil {
		return wire.Errorf(wire.NotFound, "no task has this token")
	}
	reply, err := c.link.Append(ctx, partition, &wire.Entry{Exchange: exchange})
	if err != nil {
		return err
	}
	for _, refused := range reply.Exchange.Refused {
		err = errors.Join(err, refused)
	}
	return err
}
