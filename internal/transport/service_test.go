package transport_test

import (
	"bytes"
	"crypto/rand"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/internal/transport"
)

func serve(t *testing.T, l *transport.Link, service transport.Service) {
	stop, err := l.Serve(service)
	require.NoError(t, err)
	t.Cleanup(stop)
}

func TestALargeRequestReachesOneOfSeveralServersWhole(t *testing.T) {
	t.Parallel()
	l := dial(t)
	const limit = 3 << 20
	for range 3 {
		serve(t, l, transport.Service{Subject: "echo", Slots: 1, MaxBytes: limit, Answer: func(data []byte) any { return data }})
	}
	for _, size := range []int{1, 1 << 20, limit, 2 * limit} {
		data := make([]byte, size)
		_, _ = rand.Read(data)
		var echo []byte
		require.NoError(t, l.Call(t.Context(), "echo", data, &echo))
		require.True(t, bytes.Equal(data[:min(size, limit)], echo), "%d bytes", size)
	}
}

func TestSlowWorkKeepsToItsSlotsAndIsDoneOnce(t *testing.T) {
	t.Parallel()
	l := dial(t)
	var begun atomic.Int32
	finish := make(chan struct{})
	serve(t, l, transport.Service{Subject: "slow", Slots: 1, Answer: func([]byte) any {
		begun.Add(1)
		<-finish
		return true
	}})
	requests, err := l.Conn.SubscribeSync("slow")
	require.NoError(t, err)
	pulses, err := l.Conn.SubscribeSync("_INBOX.>")
	require.NoError(t, err)
	var calls errgroup.Group
	for range 2 {
		calls.Go(func() error { return l.Call(t.Context(), "slow", nil, new(bool)) })
	}
	// Three pulses for each outlast the pause before a request is sent again.
	for range 6 {
		_, err := pulses.NextMsg(testbed.Patience)
		require.NoError(t, err)
	}
	atOnce := begun.Load()
	close(finish)
	require.NoError(t, calls.Wait())
	require.EqualValues(t, 1, atOnce)
	sent, _, err := requests.Pending()
	require.NoError(t, err)
	require.Equal(t, 2, sent)
}
