// Package httpcall is the executor of http nodes.
package httpcall

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/executors/internal/call"
	"github.com/braidflow/braid/executors/internal/room"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/runtime/wire"
)

// Type is the node type that an Executor handles.
const Type = "http"

// DefaultMaxResponse matches the default limit of one value.
const DefaultMaxResponse = wire.DefaultMaxValue

// Config tunes an Executor. Its zero value works.
type Config struct {
	// Connections are those that nodes may name.
	Connections connections.Named
	// PublicURL is where services reach the HTTP API to report on a callback.
	PublicURL string
	// MaxResponse limits a response's body, in bytes after decompression.
	MaxResponse int
}

// An Executor makes the calls of http nodes.
type Executor struct {
	config Config
	// clients has one for each connection, and one without a name.
	clients map[string]*http.Client
}

// New returns an Executor.
func New(config Config) *Executor {
	config.MaxResponse = cmp.Or(config.MaxResponse, DefaultMaxResponse)
	e := &Executor{config: config, clients: map[string]*http.Client{"": newClient(nil)}}
	for name, connection := range config.Connections {
		if connection.Type == connections.HTTP {
			e.clients[name] = newClient(connection.TLSConfig)
		}
	}
	return e
}

func newClient(secure *tls.Config) *http.Client {
	return &http.Client{CheckRedirect: checkRedirect, Transport: newTransport(secure)}
}

// Close drops the idle connections.
func (e *Executor) Close() error {
	for _, client := range e.clients {
		client.CloseIdleConnections()
	}
	return nil
}

// Execute makes one call. Its output is a *Response.
func (e *Executor) Execute(ctx context.Context, task *executors.Task) (any, error) {
	var o options
	if err := call.Decode(task, &o); err != nil {
		return nil, err
	}
	prepared, err := e.newRequest(ctx, task, &o)
	if err != nil {
		return nil, err
	}
	// Waits for memory come before the call, which they would otherwise stall.
	if o.Save {
		if err := room.Transfer(ctx, protocol.ChunkSize); err != nil {
			return nil, err
		}
	}
	if err := prepared.body.Check(ctx); err != nil {
		return nil, err
	}
	ctx, deadline := o.Bound(ctx, task)
	defer deadline.End()
	request := prepared.bind(ctx, deadline)
	output, err := e.send(request, &o, deadline)
	if err != nil {
		// Errors name only the host: the rest of a URL may be a credential.
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = cmp.Or(context.Cause(ctx), withURL.Err)
		}
		return nil, fmt.Errorf("%s %s: %w", request.Method, request.URL.Host, err)
	}
	return output, nil
}

func (e *Executor) send(request *http.Request, o *options, deadline call.Deadline) (*Response, error) {
	span := trace.SpanFromContext(request.Context())
	if span.IsRecording() {
		span.SetAttributes(
			attribute.String("http.request.method", secrets.Redact(request.Method)),
			attribute.String("server.address", secrets.Redact(request.URL.Host)),
		)
	}
	response, err := e.clients[o.Connection].Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	span.SetAttributes(attribute.Int("http.response.status_code", response.StatusCode))
	failed := response.StatusCode >= http.StatusBadRequest || leftUndone(response)
	refused := failed && !slices.Contains(o.Accept, response.StatusCode)
	if o.Save && !refused {
		return save(response, deadline)
	}
	body, err := readBody(response, e.config.MaxResponse, deadline)
	switch {
	case refused:
		return nil, refusal(response, body, outgoingOf(request).attempt, time.Now())
	case o.Mode == call.Callback:
		return nil, executors.ErrCallback
	case err != nil:
		return nil, err
	}
	return newResponse(response, body), nil
}
