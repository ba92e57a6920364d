package broker

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
)

func startStreams(t *testing.T) *transport.Link {
	server, err := StartServer(ServerOptions{Dir: t.TempDir(), Listen: "127.0.0.1:0", Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	link, err := transport.Dial(server.URL(), "braid")
	require.NoError(t, err)
	t.Cleanup(link.Close)
	require.NoError(t, CreateStreams(t.Context(), link, StreamOptions{}))
	return link
}

// logWith opens a log after adding entries to it.
func logWith(t *testing.T, link *transport.Link, partition int, entries ...protocol.Entry) *Log {
	for _, entry := range entries {
		_, err := link.Store(t.Context(), link.Namespace.Log(partition), protocol.MustMarshal(&entry))
		require.NoError(t, err)
	}
	log, err := OpenLog(t.Context(), link, partition)
	require.NoError(t, err)
	return log
}

func TestCutsHoldTheCauseOfEachMessage(t *testing.T) {
	link, tick := startStreams(t), protocol.Entry{Tick: true}
	mail := func(from int, cause uint64) protocol.Entry {
		return protocol.Entry{Mail: &protocol.Mail{From: from, Cause: cause}}
	}
	logs := Logs{
		logWith(t, link, 0, tick, protocol.Entry{Published: 1}, mail(1, 2), tick),
		logWith(t, link, 1, tick, tick, tick),
		logWith(t, link, 2, mail(0, 3), mail(1, 3)),
	}
	cuts := make([]Cut, protocol.Partitions)
	cuts[2].Last = 1
	require.NoError(t, logs.reconcile(t.Context(), make([]Cut, protocol.Partitions), cuts))
	require.Equal(t, []Cut{{Last: 3, Doubtful: []uint64{2}}, {Last: 2}, {Last: 1}}, cuts[:3])

	require.NoError(t, logs[0].EndAt(t.Context(), cuts[0]))
	restored := logWith(t, link, 0, tick)
	for i, want := range []protocol.Entry{tick, {}, mail(1, 2), {}, tick} {
		entry, err := restored.entry(t.Context(), uint64(i+1))
		require.NoError(t, err)
		require.Equal(t, want, *entry)
	}
}

func TestAHeldLogIsNotTrimmed(t *testing.T) {
	link, tick := startStreams(t), protocol.Entry{Tick: true}
	log := logWith(t, link, 0, tick, tick, tick)
	trim := func(ctx context.Context) error {
		_, err := log.Trim(ctx, 3, Margin{Bytes: 1 << 20})
		return err
	}
	require.NoError(t, Hold(t.Context(), link, func(ctx context.Context) error {
		require.ErrorIs(t, CheckHold(ctx, link), ErrHeld)
		return trim(ctx)
	}))
	require.EqualValues(t, 1, logWith(t, link, 0).Begin())
	require.NoError(t, trim(t.Context()))
	require.EqualValues(t, 3, logWith(t, link, 0).Begin())
}
