package client

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Wait returns a run once it has completed, failed or been cancelled. The result is brief:
// it has the status, output and error, and Get has the rest. Wait outlasts outages.
func (c *Client) Wait(ctx context.Context, id string) (*wire.Run, error) {
	ended := make(chan *wire.Run, 1)
	c.startWaiting(id, ended)
	defer c.stopWaiting(id, ended)
	if run, err := c.look(ctx, id); run != nil || err != nil {
		return run, err
	}
	return c.await(ctx, id, ended)
}

// look returns the run if it has ended, and otherwise asks to be told when it does.
func (c *Client) look(ctx context.Context, id string) (*wire.Run, error) {
	answer, err := c.askAbout(ctx, id, &protocol.Query{Run: &protocol.RunQuery{ID: id, Brief: true, Watch: c.watchInbox}})
	switch {
	case errors.Is(err, wire.Unavailable) && !c.link.Conn.IsClosed():
		return nil, ctx.Err()
	case err != nil || !answer.Run.Status.Ended():
		return nil, err
	}
	return answer.Run, nil
}

// await looks again now and then, since the news may be lost, or its sender replaced.
func (c *Client) await(ctx context.Context, id string, ended chan *wire.Run) (*wire.Run, error) {
	again := time.NewTicker(protocol.WatchPeriod / 4)
	defer again.Stop()
	for {
		select {
		case run := <-ended:
			return run, nil
		case <-again.C:
			if run, err := c.look(ctx, id); run != nil || err != nil {
				return run, err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Client) startWaiting(id string, ended chan *wire.Run) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.waiters[id] = append(c.waiters[id], ended)
}

func (c *Client) stopWaiting(id string, ended chan *wire.Run) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if others := slices.DeleteFunc(c.waiters[id], func(other chan *wire.Run) bool { return other == ended }); len(others) > 0 {
		c.waiters[id] = others
	} else {
		delete(c.waiters, id)
	}
}

func (c *Client) ended(msg *nats.Msg) {
	var runs []wire.Run
	if protocol.Unmarshal(msg.Data, &runs) != nil {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, run := range runs {
		for _, ended := range c.waiters[run.ID] {
			ended <- new(run)
		}
		delete(c.waiters, run.ID)
	}
}
