package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.opentelemetry.io/otel"
	"go.uber.org/zap"

	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/console"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/metrics"
	"github.com/braidflow/braid/runtime/tracing"
)

type serverConfig struct {
	engine          engine.Config
	listen, tokens  string
	tlsCert, tlsKey string
	noAPI           bool
}

func listenFlags(flags *pflag.FlagSet, config *serverConfig, http, nats string) {
	flags.StringVar(&config.listen, "listen", http, "the `address` of the HTTP API and the console; port 0 takes a free one")
	flags.StringVar(&config.engine.NATSListen, "nats-listen", nats, "the `address` of the embedded NATS server")
	flags.StringVar(&config.engine.PublicURL, "public-url", "",
		"the `URL` at which services reach the API to report on a callback (default: that of --listen)")
}

// A server is an engine with its HTTP side, as both serve and run use it.
type server struct {
	config serverConfig
	engine *engine.Engine
	web    *web
	// stops are called last first.
	stops []func() error
}

// startServer answers its first request only once the files are deployed.
func startServer(ctx context.Context, config serverConfig, files []flowFile) (_ *server, err error) {
	s := &server{config: config}
	defer func() {
		if err != nil {
			_ = s.Close() // the first error is the one that matters
		}
	}()
	if given := config.engine.PublicURL; given != "" && !isWebAddress(given) {
		return nil, errors.New("--public-url is a URL like https://braid.example.com")
	}
	access, err := api.LoadAccess(config.tokens)
	if err != nil {
		return nil, err
	}
	if s.web, err = listen(config); err != nil {
		return nil, err
	}
	s.stops = append(s.stops, s.web.release)
	if !config.noAPI {
		config.engine.PublicURL = cmp.Or(config.engine.PublicURL, s.web.url)
	}
	if err := s.trace(ctx); err != nil {
		return nil, err
	}
	measured := metrics.New()
	config.engine.Observe, config.engine.SourceFailed = measured.Observe, measured.SourceFailed
	if s.engine, err = engine.Start(ctx, config.engine); err != nil {
		// The NATS server gives its reasons only as text.
		if strings.Contains(err.Error(), "listening on port") {
			err = fmt.Errorf("%w; choose another address with --nats-listen", err)
		}
		return nil, err
	}
	s.stops = append(s.stops, s.engine.Close)
	routes, err := api.New(api.Config{
		Client: s.engine.Client, Ready: s.engine.Ready, Listen: config.listen, Tokens: access.Tokens, Webhooks: access.Webhooks,
		Console: console.Handler(), Metrics: measured.Handler(s.engine.Client),
		MaxValue: config.engine.MaxValue, Version: buildVersion(), Logger: config.engine.Logger,
	})
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if _, err := s.engine.Deploy(ctx, file.source); err != nil {
			return nil, fmt.Errorf("cannot deploy %s: %w", file.path, err)
		}
	}
	handler := http.Handler(routes)
	if config.noAPI {
		handler = onlyProbes(routes)
	}
	s.stops = append(s.stops, s.web.serve(handler, routes.Drain, config.engine.Logger))
	return s, nil
}

func isWebAddress(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

func (s *server) trace(ctx context.Context) error {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		s.config.engine.Logger.Warn("tracing has a fault", zap.Error(err))
	}))
	flush, err := tracing.Start(ctx)
	if err != nil {
		return err
	}
	s.stops = append(s.stops, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		if err := flush(ctx); err != nil {
			s.config.engine.Logger.Warn("the last spans were not exported: " + err.Error())
		}
		return nil
	})
	return nil
}

// Close stops taking requests, and then drains the engine.
func (s *server) Close() (err error) {
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	return err
}

func (s *server) natsURL() string { return withoutCredentials(s.engine.NATSURL) }

// withoutCredentials keeps only the scheme and host of each URL in a list.
func withoutCredentials(list string) string {
	var hosts []string
	for address := range strings.SplitSeq(list, ",") {
		address = strings.TrimSpace(address)
		if !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
			hosts = append(hosts, parsed.Scheme+"://"+parsed.Host)
		}
	}
	return strings.Join(hosts, ",")
}
