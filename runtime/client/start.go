package client

import (
	"context"
	"errors"
	"sync"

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
	request, err := c.start(ctx, start, nil)
	if err != nil {
		return Started{}, err
	}
	return Started{request.result.Run, request.result.Existed}, nil
}

// Run starts a run and waits for its end. The result is brief, as Wait's is.
func (c *Client) Run(ctx context.Context, start Start) (*wire.Run, error) {
	ended := make(chan *wire.Run, 1)
	request, err := c.start(ctx, start, ended)
	if request != nil {
		defer c.stopWaiting(request.Run, ended)
	}
	switch {
	case err != nil:
		return nil, err
	case request.result.Existed:
		return c.Wait(ctx, request.result.Run)
	}
	return c.await(ctx, request.Run, ended)
}

// Starts that are asked for while others are on their way share an entry.
const (
	startsInFlight = 2
	startsPerEntry = 500
	startBytes     = 512 << 10
)

type starter struct {
	mutex    sync.Mutex
	waiting  []*startRequest
	inFlight int
}

type startRequest struct {
	wire.Start
	ctx    context.Context
	done   chan struct{}
	result wire.Started
	err    error
}

func (c *Client) start(ctx context.Context, start Start, ended chan *wire.Run) (*startRequest, error) {
	input, err := encode("the input", start.Input)
	if err != nil {
		return nil, err
	}
	request := &startRequest{ctx: ctx, done: make(chan struct{}), Start: wire.Start{
		Flow: start.Flow, Version: start.Version, Input: input, Key: start.Key,
		IdempotencyKey: value[string](ctx, idempotencyKey{}), Trace: value[string](ctx, traceKey{}), Actor: value[*wire.Actor](ctx, actorKey{}),
	}}
	partition := wire.FlowPartition(start.Flow)
	s := &c.starters[partition]
	s.mutex.Lock()
	// Ids that reach the log in rising order are known to be new without a read of the store.
	if request.Run = wire.NewRunID(start.Flow); ended != nil {
		request.Watch = c.watchInbox
		c.startWaiting(request.Run, ended)
	}
	if s.waiting = append(s.waiting, request); s.inFlight < startsInFlight {
		s.inFlight++
		go c.sendStarts(partition, s)
	}
	s.mutex.Unlock()
	select {
	case <-request.done:
		return request, request.err
	case <-ctx.Done():
		return request, errors.Join(wire.Errorf(wire.Unavailable, "the start was not answered in time, and may still take effect; repeat it with the same key"), ctx.Err())
	}
}

func (s *starter) take() (requests []*startRequest, starts []wire.Start) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for size := 0; len(s.waiting) > 0 && len(requests) < startsPerEntry && size < startBytes; s.waiting = s.waiting[1:] {
		if next := s.waiting[0]; next.ctx.Err() == nil {
			requests, starts, size = append(requests, next), append(starts, next.Start), size+len(next.Input)
		}
	}
	if requests == nil {
		s.waiting, s.inFlight = nil, s.inFlight-1
	}
	return requests, starts
}

func (c *Client) sendStarts(partition int, s *starter) {
	for requests, starts := s.take(); requests != nil; requests, starts = s.take() {
		reply, err := c.link.Append(context.Background(), partition, &wire.Entry{Starts: starts})
		for i, request := range requests {
			if request.err = err; err == nil {
				if request.result = reply.Starts[i]; request.result.Error != nil {
					request.err = request.result.Error
				}
			}
			close(request.done)
		}
	}
}
