package httpcall

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/braidflow/braid/executors"
)

var errUnanswered = errors.New("the connection closed after the request was sent, with no answer")

// A transport sends each request once. Left alone, net/http repeats a GET, or whatever has an Idempotency-Key,
// on one idle connection after another, though the service may have acted on each.
type transport struct {
	pooled *http.Transport
	// fresh is for later attempts, so that stale connections cannot use them all up.
	fresh *http.Transport
}

func newTransport(secure *tls.Config) *transport {
	pooled := &http.Transport{
		Proxy:                  refuseRepeats(guardProxy(http.ProxyFromEnvironment)),
		DialContext:            dialer.DialContext,
		TLSClientConfig:        secure.Clone(),
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           executors.DefaultSlots,
		MaxIdleConnsPerHost:    executors.DefaultSlots,
		IdleConnTimeout:        90 * time.Second,
		TLSHandshakeTimeout:    10 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}
	fresh := pooled.Clone()
	fresh.DisableKeepAlives = true
	return &transport{pooled: pooled, fresh: fresh}
}

func (t *transport) CloseIdleConnections() { t.pooled.CloseIdleConnections() }

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	origin := outgoingOf(request)
	through := t.pooled
	if origin.attempt > 1 {
		through = t.fresh
	}
	var progress delivery
	response, err := through.RoundTrip(progress.watch(request))
	if err != nil {
		// Whatever broke one kept connection has probably broken those beside it.
		if progress.reused.Load() {
			t.CloseIdleConnections()
		}
		return nil, err
	}
	response.Request = request
	origin.keepMethod(response)
	return response, nil
}

// A delivery is how far one request has got.
type delivery struct {
	reused atomic.Bool
	sent   atomic.Bool
	// HTTP/2 repeats a request only if the service has turned its stream away, as it does whenever it retires a connection.
	http2 atomic.Bool
}

type deliveryKey struct{}

func (d *delivery) watch(request *http.Request) *http.Request {
	ctx := context.WithValue(request.Context(), deliveryKey{}, d)
	return request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) {
			secure, ok := got.Conn.(*tls.Conn)
			d.http2.Store(ok && secure.ConnectionState().NegotiatedProtocol == "h2")
			d.reused.Store(got.Reused)
			d.sent.Store(false)
		},
		WroteHeaders: func() { d.sent.Store(true) },
	}))
}

// refuseRepeats hooks into the choice of a proxy, which is the one step before each repeat that can return an error.
func refuseRepeats(choose proxyChooser) proxyChooser {
	return func(request *http.Request) (*url.URL, error) {
		d, ok := request.Context().Value(deliveryKey{}).(*delivery)
		if ok && d.sent.Load() && !d.http2.Load() {
			return nil, errUnanswered
		}
		return choose(request)
	}
}
