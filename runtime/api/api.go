// Package api serves Braid over HTTP. It keeps no data, so any number of processes can serve one installation.
package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

// Defaults of Config.
const (
	DefaultListen      = "127.0.0.1:8080"
	DefaultMaxRequests = 20_000
)

// Config describes a Server. Only Client is required.
type Config struct {
	Client *client.Client
	// Ready decides /readyz. It defaults to whether NATS is connected.
	Ready func() bool
	// Listen is the address on which the caller serves the handler. Any but a loopback one needs Tokens.
	Listen string
	// Tokens, if there are any, are needed for every call.
	Tokens []Token
	// Webhooks name the events whose senders prove themselves by a signature.
	Webhooks []Webhook
	// Console is served at every path that is not the API's, and Metrics at /metrics.
	Console, Metrics http.Handler
	// MaxValue is the engine's limit on one input, output or event, in bytes.
	MaxValue int
	// MaxRequests limits the calls in progress, including those that wait. More get 503.
	MaxRequests int
	// Version is the program's, for the OpenAPI document.
	Version string
	Logger  *zap.Logger
}

// A Server is the http.Handler of the API.
type Server struct {
	config Config
	client *client.Client
	gate   *gate
	mux    *http.ServeMux
	huma   huma.API

	requests, smallBytes, largeBytes, compilers, transfers *semaphore.Weighted

	draining context.Context
	drain    context.CancelFunc
}

// New checks a config, and returns its handler.
func New(config Config) (*Server, error) {
	if config.Client == nil {
		return nil, errors.New("the API needs a client")
	}
	config.Listen = cmp.Or(config.Listen, DefaultListen)
	config.Logger = cmp.Or(config.Logger, zap.NewNop())
	config.MaxValue = cmp.Or(config.MaxValue, wire.DefaultMaxValue)
	config.MaxRequests = cmp.Or(config.MaxRequests, DefaultMaxRequests)
	if config.Ready == nil {
		config.Ready = config.Client.Link().Conn.IsConnected
	}
	gate, err := newGate(config)
	if err != nil {
		return nil, err
	}
	s := &Server{
		config: config, client: config.Client, gate: gate, mux: http.NewServeMux(),
		requests:   semaphore.NewWeighted(int64(config.MaxRequests)),
		smallBytes: semaphore.NewWeighted(maxSmallBytes),
		largeBytes: semaphore.NewWeighted(maxLargeBytes),
		compilers:  semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
		transfers:  semaphore.NewWeighted(maxTransfers * protocol.ChunkSize),
	}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.huma = newHuma(s.mux, cmp.Or(config.Version, "1"))
	s.flowRoutes()
	s.runRoutes()
	s.commandRoutes()
	s.eventRoutes()
	s.taskRoutes()
	s.fileRoutes()
	s.inboxRoutes()
	s.overviewRoutes()
	return s, s.plainRoutes()
}

// Drain answers the calls that are waiting, and makes /readyz fail. Give it to http.Server.RegisterOnShutdown.
func (s *Server) Drain() { s.drain() }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	for name, value := range safeHeaders {
		header[name] = value
	}
	s.mux.ServeHTTP(w, r)
}

// safeHeaders keep a reply from being cached, framed or run as a page. The console sets its own policy.
var safeHeaders = http.Header{
	"Cache-Control":                {"no-store"},
	"Content-Security-Policy":      {"default-src 'none'; frame-ancestors 'none'"},
	"Cross-Origin-Resource-Policy": {"same-origin"},
	"X-Content-Type-Options":       {"nosniff"},
}

// plainRoutes adds what lies outside /v1.
func (s *Server) plainRoutes() error {
	document, err := s.huma.OpenAPI().MarshalJSON()
	if err != nil {
		return fmt.Errorf("the OpenAPI document: %w", err)
	}
	s.plain("GET /openapi.json", anyone, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(document)
	})
	s.plain("GET /healthz", anyone, healthy)
	s.plain("GET /readyz", anyone, s.ready)
	if s.config.Metrics != nil {
		s.plain("GET /metrics", readers, s.config.Metrics.ServeHTTP)
	}
	s.plain("/", anyone, s.elsewhere)
	return nil
}

func (s *Server) plain(pattern string, who audience, handle http.HandlerFunc) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if _, refused := s.gate.admit(r, who); refused != nil {
			refused.write(w)
			return
		}
		handle(w, r)
	})
}

func healthy(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte(`{"status":"ok"}` + "\n"))
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	switch stalled := (*transport.Link)(s.config.Client.Link()).Stalled(); {
	case s.draining.Err() != nil:
		refuse(http.StatusServiceUnavailable, "this server is stopping").write(w)
	case stalled != nil:
		refuse(http.StatusServiceUnavailable, "%v", stalled).write(w)
	case !s.config.Ready():
		refuse(http.StatusServiceUnavailable, "NATS cannot be reached, or a partition has no scheduler").write(w)
	default:
		healthy(w, r)
	}
}

// elsewhere answers a request that matches no route. Outside the API, a path is one of the console's pages.
func (s *Server) elsewhere(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut} {
		other := *r
		other.Method = method
		if _, pattern := s.mux.Handler(&other); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	reserved := strings.HasPrefix(r.URL.Path+"/", "/v1/") || r.URL.Path == "/metrics"
	switch {
	case allowed != nil:
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		const format = "%.200q takes %s, not %.20s"
		refuse(http.StatusMethodNotAllowed, format, r.URL.Path, strings.Join(allowed, " or "), r.Method).write(w)
	case s.config.Console != nil && !reserved && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		s.config.Console.ServeHTTP(w, r)
	default:
		refuse(http.StatusNotFound, "there is no route %.200q; /openapi.json lists them", r.URL.Path).write(w)
	}
}
