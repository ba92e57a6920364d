package httpcall_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/httpcall"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func TestARedirectKeepsTheMethodOrFailsTheNode(t *testing.T) {
	t.Parallel()
	url, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if status, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
			w.Header()["Location"] = r.URL.Query()["to"]
			w.WriteHeader(status)
		}
	})
	call := func(method, path, more string) (last string, _ error) {
		_, err := execute(t, url+path, fmt.Sprintf(`{"method":%q,"body":[1]%s}`, method, more))
		for len(requests) > 0 {
			r := <-requests
			last = fmt.Sprint(r.Method, " ", r.URL.Path, " ", r.Header.Get("Content-Type"), r.body)
		}
		return last, err
	}
	for _, method := range []string{"POST", "PUT", "PATCH", "DELETE"} {
		kept := method + " /end application/json[1]"
		for path, want := range map[string]string{
			"/301?to=/end": kept, "/307?to=/301?to=/end": kept, "/303?to=/end": "GET /end ", "/303?to=/302?to=/end": "GET /end ",
		} {
			last, err := call(method, path, "")
			require.NoError(t, err)
			require.Equal(t, want, last)
		}
		for path, status := range map[string]string{"/302?to=/end": "302", "/301?to=/302?to=/end": "302", "/301": "301"} {
			last, err := call(method, path, "")
			requirePermanent(t, err, ": "+status)
			require.NotContains(t, last, "/end")
		}
	}
	last, err := call("GET", "/302?to=/end", "")
	require.NoError(t, err)
	require.Equal(t, "GET /end application/json[1]", last)

	b := testbed.Start(t, engine.Config{})
	flow := fmt.Sprintf("flow: f\nnodes: {a: {type: http, ref: '%s/302?to=/end', with: {body: 1, accept: [302]}}}\n", url)
	run := b.MustStart(b.MustDeploy(flow+"output: ${nodes.a.headers.Location}"), nil)
	require.JSONEq(t, `"/end"`, string(b.MustEnd(run, wire.Completed).Output))
}

// A pool is an executor with twenty idle connections to a service.
type pool struct {
	call func(path, with string, attempt int) error
	// work counts the requests for /die, which the service takes and never answers.
	work atomic.Int32
	// While forgot is set, the service drops any connection that it has seen before, as a firewall might.
	forgot atomic.Bool
}

func newPool(t *testing.T) *pool {
	const idle = 20
	p := &pool{}
	var seen sync.Map
	var arrived, returned sync.WaitGroup
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, port, _ := net.SplitHostPort(r.RemoteAddr)
		_, known := seen.LoadOrStore(port, true)
		switch {
		case known && p.forgot.Load():
			panic(http.ErrAbortHandler)
		case r.URL.Path == "/die":
			p.work.Add(1)
			panic(http.ErrAbortHandler)
		case r.URL.Path == "/fill":
			arrived.Done()
			arrived.Wait()
		}
	}))
	t.Cleanup(server.Close)
	executor := httpcall.New(httpcall.Config{})
	p.call = func(path, with string, attempt int) error {
		task := &executors.Task{Key: "key", Ref: server.URL + path, With: wire.JSON(with), Attempt: attempt}
		_, err := executor.Execute(t.Context(), task)
		return err
	}
	arrived.Add(idle)
	for range idle {
		returned.Go(func() { assert.NoError(t, p.call("/fill", "", 1)) })
	}
	returned.Wait()
	return p
}

func TestOneAttemptIsOneRequest(t *testing.T) {
	t.Parallel()
	for _, with := range []string{`{"body":[1]}`, `{"method":"POST"}`, `{"method":"DELETE"}`, `{}`} {
		p := newPool(t)
		err := p.call("/die", with, 1)
		require.Error(t, err)
		require.NotErrorAs(t, err, new(*executors.Failure))
		require.EqualValues(t, 1, p.work.Load(), with)
	}
}

func TestStaleConnectionsCostAtMostOneAttempt(t *testing.T) {
	t.Parallel()
	p := newPool(t)
	p.forgot.Store(true)
	require.NoError(t, p.call("/", "", 2), "a later attempt takes none of them")
	require.ErrorContains(t, p.call("/", "", 1), "closed after the request was sent")
	require.NoError(t, p.call("/", "", 1), "one failure drops them all")
}

func TestAConflictIsRetriedAfterAnAttemptThatMayHaveArrived(t *testing.T) {
	t.Parallel()
	url, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Braid-Attempt") {
		case "1":
			panic(http.ErrAbortHandler)
		case "2":
			w.WriteHeader(http.StatusConflict)
		}
	})
	b := testbed.Start(t, engine.Config{})
	b.MustEnd(start(b, url, "with: {body: 1}, retry: {delay: 1ms}", nil), wire.Completed)
	require.Len(t, requests, 3)
}
