package client

import (
	"context"
	"errors"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// A Start asks for a run.
type Start struct {
	Flow string
	// Input is encoded as JSON.
	Input any
	// Key is the business key: a flow starts once for each.
	Key string
	// Version defaults to the live one.
	Version int
}

// Started names the run of a Start. Existed is set if the key had already started it.
type Started struct {
	Run     string
	Existed bool
}

// Start starts a run, and returns once it is stored.
func (c *Client) Start(ctx context.Context, start Start) (Started, error) {
	_, started, err := c.start(ctx, start, nil)
	return started, err
}

// Run starts a run and waits for its end. The result is brief, as Wait's is.
func (c *Client) Run(ctx context.Context, start Start) (*wire.Run, error) {
	ended := make(chan *wire.Run, 1)
	proposed, started, err := c.start(ctx, start, ended)
	defer c.stopWaiting(proposed, ended)
	switch {
	case err != nil:
		return nil, err
	case started.Existed:
		return c.Wait(ctx, started.Run)
	}
	return c.await(ctx, started.Run, ended)
}

type pendingStart = pending[protocol.Start, protocol.Started]

// start also returns the id that it proposed, under which ended hears of the run.
func (c *Client) start(ctx context.Context, start Start, ended chan *wire.Run) (proposed string, _ Started, _ error) {
	input, err := encode("the input", start.Input)
	if err != nil {
		return "", Started{}, err
	}
	request := protocol.Start{Flow: start.Flow, Version: start.Version, Input: input, Key: start.Key}
	if err := bindKey(ctx, "start", start.Flow, request); err != nil {
		return "", Started{}, err
	}
	request.IdempotencyKey = keyOf(ctx)
	request.Trace = traceOf(ctx)
	request.Actor = actorOf(ctx)
	size := len(input) + len(start.Key) + len(start.Flow)
	p := c.starts[protocol.FlowPartition(start.Flow)].add(ctx, size, func() protocol.Start {
		// Ids that reach the log in rising order are known to be new without a read of the store.
		request.Run = protocol.NewRunID(start.Flow)
		if ended != nil {
			request.Watch = c.watchInbox
			c.startWaiting(request.Run, ended)
		}
		return request
	})
	switch {
	case !p.answered():
		const cause = "the start was not answered in time, and may still take effect; repeat it with the same key"
		err = errors.Join(wire.Errorf(wire.Unavailable, cause), ctx.Err())
	case p.err != nil:
		err = p.err
	case p.result.Error != nil:
		err = p.result.Error
	default:
		return request.Run, Started{p.result.Run, p.result.Existed}, nil
	}
	return request.Run, Started{}, err
}

func (c *Client) sendStarts(partition int, batch []*pendingStart) error {
	starts := make([]protocol.Start, len(batch))
	for i, p := range batch {
		starts[i] = p.request
	}
	reply, err := c.link.Append(context.Background(), partition, &protocol.Entry{Starts: starts})
	if err != nil {
		return err
	}
	for i, p := range batch {
		p.result = reply.Starts[i]
	}
	return nil
}
