package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"go.uber.org/zap"
)

// requestGrace is how long requests may go on at a stop. Those that outlast it are waiting for a run or a task.
const requestGrace = 500 * time.Millisecond

// A web is the HTTP listener. It is opened first, so that a taken port stops Braid before it claims any work.
type web struct {
	listener net.Listener
	tls      *tls.Config
	url      string
	failed   chan error
}

func listen(config serverConfig) (*web, error) {
	w, scheme := &web{failed: make(chan error, 1)}, "http://"
	if (config.tlsCert == "") != (config.tlsKey == "") {
		return nil, errors.New("HTTPS needs both --tls-cert and --tls-key")
	} else if config.tlsCert != "" {
		certificate, err := tls.LoadX509KeyPair(config.tlsCert, config.tlsKey)
		if err != nil {
			return nil, fmt.Errorf("cannot read the HTTPS certificate and key: %w", err)
		}
		w.tls, scheme = &tls.Config{Certificates: []tls.Certificate{certificate}}, "https://"
	}
	host, _, err := net.SplitHostPort(config.listen)
	if err != nil {
		return nil, fmt.Errorf("--listen is a host and port like %s, not %q", defaultListen, config.listen)
	}
	if w.listener, err = net.Listen("tcp", config.listen); err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	bound := w.listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		host, _ = os.Hostname() // at worst empty, which means this machine
	}
	w.url = scheme + net.JoinHostPort(host, fmt.Sprint(bound.Port))
	return w, nil
}

// release closes a listener that was never served.
func (w *web) release() error {
	_ = w.listener.Close() // otherwise it is closed already
	return nil
}

func (w *web) serve(handler http.Handler, logger *zap.Logger) (stop func() error) {
	requests, interrupt := context.WithCancel(context.Background())
	server := &http.Server{
		Handler: handler, TLSConfig: w.tls, ErrorLog: zap.NewStdLog(logger.Named("http")),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return requests },
	}
	go func() {
		if w.tls != nil {
			w.failed <- server.ServeTLS(w.listener, "", "")
		} else {
			w.failed <- server.Serve(w.listener)
		}
	}()
	return func() error {
		defer interrupt()
		defer time.AfterFunc(requestGrace, interrupt).Stop()
		ctx, cancel := context.WithTimeout(context.Background(), 2*requestGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			return server.Close()
		}
		return nil
	}
}

// probes is all that a process without the API role serves.
func probes(ready func() bool, metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready() {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.Handle("GET /metrics", metrics)
	return mux
}
