package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.uber.org/zap"

	"github.com/braidflow/braid/runtime/client"
)

const maxIdempotencyKey = 255

// A route describes one operation, for the router and the OpenAPI document alike.
type route struct {
	// pattern is the method and the path.
	pattern     string
	id, summary string
	who         audience
	// statuses are those of success; the first is the usual one. The default is 200.
	statuses []int
}

// A call is one request in progress. As a context, it carries the actor, idempotency key and trace to the client.
type call struct {
	context.Context
	request *http.Request
	writer  http.ResponseWriter
	// token is nil if the caller showed none.
	token  *Token
	status int
	// signed is set if the body's signature is to stand in for a token.
	signed bool
	// These are the call's shares of maxSmallBytes and maxLargeBytes.
	smallBytes, largeBytes int64
}

type callKey struct{}

// none stands for the parameters or the body of a route that takes none.
type none struct{}

// get adds a route that takes no body. Its answer takes in the events that this server has accepted.
func get[Params, Reply any](s *Server, r route, handle func(*call, *Params) (Reply, error)) {
	register(s, r, func(c *call, params *Params) (Reply, error) {
		s.client.CatchUp(c)
		return handle(c, params)
	})
}

// send adds a route that takes a body. It is not huma that reads it, since huma goes by the content type, which people leave out.
func send[Params, Body, Reply any](s *Server, r route, handle func(*call, *Params, Body) (Reply, error)) {
	operation := register(s, r, func(c *call, params *Params) (reply Reply, err error) {
		var body Body
		if err := s.read(c, &body); err != nil {
			return reply, err
		}
		return handle(c, params, body)
	})
	describeBody(s.huma.OpenAPI().Components.Schemas, operation, reflect.TypeFor[Body]())
}

type response[Reply any] struct {
	Status int
	Body   Reply
}

func register[Params, Reply any](s *Server, r route, handle func(*call, *Params) (Reply, error)) *huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	if r.statuses == nil {
		r.statuses = []int{http.StatusOK}
	}
	huma.Register(s.huma, huma.Operation{
		Method: method, Path: path, OperationID: r.id, Summary: r.summary, DefaultStatus: r.statuses[0],
		Middlewares: huma.Middlewares{s.enter(r.who)},
		// A misspelt filter must not pass for no filter. The senders of webhooks and callbacks add what they like.
		RejectUnknownQueryParameters: r.who.proof == noProof,
	}, func(ctx context.Context, params *Params) (*response[Reply], error) {
		c := ctx.Value(callKey{}).(*call)
		reply, err := handle(c, params)
		if err == nil {
			return &response[Reply]{cmp.Or(c.status, r.statuses[0]), reply}, nil
		}
		refused := problemOf(err)
		if refused.Status == http.StatusInternalServerError {
			s.config.Logger.Error("a call failed", zap.String("route", r.pattern), zap.Error(err))
		}
		return nil, refused
	})
	return describe(s.huma.OpenAPI(), r)
}

// enter admits a call, or refuses it before anything of it is read.
func (s *Server) enter(who audience) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		token, refused := s.gate.admit(r, who)
		if refused == nil && who.proof == noProof {
			refused = checkQuery(r.URL.RawQuery)
		}
		key := r.Header.Get("Idempotency-Key")
		switch {
		case refused != nil:
			refused.write(w)
			return
		case len(key) > maxIdempotencyKey:
			invalid("the Idempotency-Key is longer than %d bytes", maxIdempotencyKey).write(w)
			return
		case !s.requests.TryAcquire(1):
			const format = "this server has %d calls in progress, which is its limit; try again later"
			refuse(http.StatusServiceUnavailable, format, s.config.MaxRequests).write(w)
			return
		}
		c := &call{Context: r.Context(), request: r, writer: w, token: token}
		c.signed = who.proof == signature && s.gate.needsSignature(r)
		defer func() {
			s.requests.Release(1)
			s.releaseBody(c)
		}()
		if token != nil {
			c.Context = client.WithActor(c.Context, token.actor())
		}
		if key != "" {
			c.Context = client.WithIdempotencyKey(c.Context, key)
		}
		if trace := r.Header.Get("Traceparent"); traceparent.MatchString(trace) {
			c.Context = client.WithTrace(c.Context, trace)
		}
		next(huma.WithValue(ctx, callKey{}, c))
	}
}

// waiting returns a context that ends when a wait is over, or the server drains.
func (s *Server) waiting(ctx context.Context, wait duration) (context.Context, func()) {
	ctx, cancel := context.WithTimeout(ctx, wait.length)
	stop := context.AfterFunc(s.draining, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
