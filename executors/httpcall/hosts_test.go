package httpcall_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// hang starts a service that never answers, and a run with many calls to it. It counts those that have arrived.
func hang(t *testing.T, b *testbed.Braid, flow string, calls int) *atomic.Int32 {
	var arrived atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived.Add(1)
		<-t.Context().Done()
	}))
	t.Cleanup(server.Close)
	const source = "flow: %s\nnodes: {call: {type: http, ref: %q, foreach: '${1..%d}', timeout: 1h}}"
	b.MustStart(b.MustDeploy(fmt.Sprintf(source, flow, server.URL, calls)), nil)
	return &arrived
}

func TestHostsThatHangHoldUpNoOther(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, engine.Config{})
	first := hang(t, b, "first", 1500)
	testbed.Eventually(t, "one host has most slots", func() bool { return first.Load() == 1024 })
	for n := range 4 {
		next := hang(t, b, fmt.Sprint("next-", n), 300)
		testbed.Eventually(t, "the next host is called", func() bool { return next.Load() > 0 })
	}
	healthy := httptest.NewServer(http.HandlerFunc(silent))
	defer healthy.Close()
	source := fmt.Sprintf("flow: healthy\nnodes: {call: {type: http, ref: %q, foreach: '${1..500}'}}", healthy.URL)
	b.MustEnd(b.MustStart(b.MustDeploy(source), nil), wire.Completed)
	require.EqualValues(t, 1024, first.Load())
}
