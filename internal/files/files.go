// Package files writes and reads files for clients and workers, in constant memory and with nothing but NATS.
// Every error names its file.
package files

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	// patience is how long one request is tried again, so that a transfer outlasts a restart of the servers.
	patience = time.Minute
	// window is how many chunks one reader or writer has in flight.
	window = 4
)

// spare bounds the chunks that a process has in flight beyond one for each reader and writer.
var spare = semaphore.NewWeighted(16)

// A Client is safe for concurrent use.
type Client struct {
	ask func(context.Context, *protocol.FileRequest) (*protocol.FileAnswer, error)
}

// New returns a client of the schedulers' file service.
func New(l *transport.Link) *Client {
	return &Client{ask: func(ctx context.Context, request *protocol.FileRequest) (*protocol.FileAnswer, error) {
		data, err := protocol.Marshal(request)
		if err != nil {
			return nil, err
		}
		answer := &protocol.FileAnswer{}
		err = l.Call(ctx, l.Namespace.Files(), data, answer)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if fault, ok := errors.AsType[*wire.Error](err); ok {
			return &protocol.FileAnswer{Error: fault, Again: !l.Conn.IsClosed()}, nil
		}
		return answer, err
	}}
}

// Local returns a client of a service in this process.
func Local(serve func(context.Context, *protocol.FileRequest) *protocol.FileAnswer) *Client {
	return &Client{ask: func(ctx context.Context, request *protocol.FileRequest) (*protocol.FileAnswer, error) {
		return serve(ctx, request), nil
	}}
}

func (c *Client) call(ctx context.Context, request *protocol.FileRequest) (*protocol.FileAnswer, error) {
	pauses := backoff.Backoff{First: 50 * time.Millisecond, Last: 2 * time.Second}
	for began := time.Now(); ctx.Err() == nil; pauses.Wait(ctx) {
		answer, err := c.ask(ctx, request)
		if err != nil || answer.Error == nil {
			return answer, err
		}
		if !answer.Again || time.Since(began) > patience {
			return nil, answer.Error
		}
	}
	return nil, ctx.Err()
}

// Stat returns the value of a stored file.
func (c *Client) Stat(ctx context.Context, id string) (wire.File, error) {
	file, err := c.stat(ctx, id)
	return file, about(id, err)
}

func (c *Client) stat(ctx context.Context, id string) (wire.File, error) {
	if !protocol.IsFileID(id) {
		return wire.File{}, wire.Errorf(wire.NotFound, "it does not exist, since no file has an id of that form")
	}
	answer, err := c.call(ctx, &protocol.FileRequest{Stat: id})
	if err != nil {
		return wire.File{}, err
	}
	return *answer.File, nil
}

// about puts a file's name before an error, if there is one.
func about(name string, err error) error {
	if err == nil {
		return nil
	}
	named := fmt.Errorf("the file %.200q: %w", name, err)
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return named
	}
	return wire.Errorf(refusal.Code, "%v", named)
}
