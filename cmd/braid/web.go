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

// requestGrace is how long requests may go on at a stop.
const requestGrace = 2 * time.Second

// A web is the HTTP listener. It is opened first, so that a taken port stops Braid before it claims any work.
type web struct {
	listener net.Listener
	tls      *tls.Config
	url      string
	failed   chan error
}

func listen(config serverConfig) (*web, error) {
	w := &web{failed: make(chan error, 1)}
	scheme := "http://"
	if (config.tlsCert == "") != (config.tlsKey == "") {
		return nil, errors.New("HTTPS needs both --tls-cert and --tls-key")
	} else if config.tlsCert != "" {
		certificate, err := tls.LoadX509KeyPair(config.tlsCert, config.tlsKey)
		if err != nil {
			return nil, fmt.Errorf("cannot read the HTTPS certificate and key: %w", err)
		}
		w.tls = &tls.Config{Certificates: []tls.Certificate{certificate}}
		scheme = "https://"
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

// serve calls drain at a stop, to end the requests that wait for a run or a task.
func (w *web) serve(handler http.Handler, drain func(), logger *zap.Logger) (stop func() error) {
	server := &http.Server{
		Handler: handler, TLSConfig: w.tls, ErrorLog: zap.NewStdLog(logger.Named("http")),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	server.RegisterOnShutdown(drain)
	go func() {
		if w.tls != nil {
			w.failed <- server.ServeTLS(w.listener, "", "")
		} else {
			w.failed <- server.Serve(w.listener)
		}
	}()
	return func() error {
		ctx, cancel := context.WithTimeout(context.Background(), requestGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			return server.Close()
		}
		return nil
	}
}

// onlyProbes keeps what a process without the API role serves.
func onlyProbes(api http.Handler) http.Handler {
	mux := http.NewServeMux()
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		mux.Handle(path, api)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this process does not have the role api", http.StatusNotFound)
	})
	return mux
}
