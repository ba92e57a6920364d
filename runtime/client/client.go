// Package client is the Go interface to a Braid installation. It needs only NATS.
//
// A refusal is a *wire.Error; test its kind with errors.Is(err, wire.NotFound) and the like.
// A method that returns nil has stored its change, and a following read shows it.
package client

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// A Client is safe for concurrent use.
type Client struct {
	link    *transport.Link
	starts  [protocol.Partitions]batcher[protocol.Start, protocol.Started]
	reports [protocol.Partitions]batcher[message, *wire.Error]
	queues  queues
	// published is the sequence of the latest event that CatchUp has yet to wait for, or 0.
	published atomic.Uint64

	// watchInbox hears of the runs that end while someone waits for them.
	watchInbox string
	mutex      sync.Mutex
	waiters    map[string][]chan *wire.Run
}

// Connect returns a client of the default namespace on a NATS server.
func Connect(url string, options ...nats.Option) (*Client, error) {
	l, err := link.Dial(url, "", options...)
	if err != nil {
		return nil, err
	}
	return New(l), nil
}

// New returns a client on a link, which a worker may share.
func New(l *link.Link) *Client {
	c := &Client{link: (*transport.Link)(l), waiters: map[string][]chan *wire.Run{}}
	for n := range protocol.Partitions {
		c.starts[n].send = func(batch []*pendingStart) error { return c.sendStarts(n, batch) }
		c.reports[n].send = func(batch []*pendingMessage) error { return c.sendReports(n, batch) }
		c.reports[n].joins = aboutAnotherTask
	}
	c.watchInbox, _ = c.link.Listen(c.ended)
	return c
}

// Link returns the client's connection.
func (c *Client) Link() *link.Link { return (*link.Link)(c.link) }

// Close closes the client's link.
func (c *Client) Close() { c.link.Close() }

// change appends an entry. The caller's idempotency key counts only for the same subject.
func (c *Client) change(ctx context.Context, partition int, subject string, entry *protocol.Entry) (*protocol.Reply, error) {
	if entry.ID == "" {
		entry.ID = rand.Text()
		if key := keyOf(ctx); key != "" {
			entry.ID = subject + "\n" + key
		}
	}
	entry.Actor = actorOf(ctx)
	return c.link.Append(ctx, partition, entry)
}

func runPartition(id string) (int, error) {
	partition, ok := protocol.RunPartition(id)
	if !ok {
		return 0, wire.Errorf(wire.NotFound, "%.80q is not the id of a run or of one of its tasks", id)
	}
	return partition, nil
}

func (c *Client) askAbout(ctx context.Context, run string, query *protocol.Query) (*protocol.Answer, error) {
	partition, err := runPartition(run)
	if err != nil {
		return nil, err
	}
	return c.link.Ask(ctx, partition, query)
}

// partitionsOf returns a flow's partition, or with no flow, all.
func partitionsOf(flow string) []int {
	if flow != "" {
		return []int{protocol.FlowPartition(flow)}
	}
	all := make([]int, protocol.Partitions)
	for n := range all {
		all[n] = n
	}
	return all
}

// collect asks the partitions that may hold a flow's runs, and joins the lists that pick finds in their answers.
func collect[T any](ctx context.Context, c *Client, flow string, query *protocol.Query, pick func(*protocol.Answer) []T) ([]T, error) {
	var answers [protocol.Partitions]*protocol.Answer
	group, ctx := errgroup.WithContext(ctx)
	for _, n := range partitionsOf(flow) {
		group.Go(func() (err error) {
			answers[n], err = c.link.Ask(ctx, n, query)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	all := []T{}
	for _, answer := range answers {
		if answer != nil {
			all = append(all, pick(answer)...)
		}
	}
	return all, nil
}
