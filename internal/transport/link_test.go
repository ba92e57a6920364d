package transport_test

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func dial(t *testing.T) *transport.Link {
	l, err := transport.Dial(testbed.StartNATS(t).URL, "")
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return l
}

func TestStoredMessagesOfAnySizeComeBackWhole(t *testing.T) {
	t.Parallel()
	l := dial(t)
	stream, err := l.JetStream.CreateStream(t.Context(), jetstream.StreamConfig{Name: "s", Subjects: []string{"s", protocol.Parts("s")}})
	require.NoError(t, err)
	const part = 1<<20 - 8<<10
	var last *jetstream.RawStreamMsg
	for _, size := range []int{1, part, part + 1, 2 * part, 3*part + 7} {
		data := make([]byte, size)
		_, _ = rand.Read(data)
		seq, err := l.Store(t.Context(), "s", data)
		require.NoError(t, err)
		last, err = stream.GetMsg(t.Context(), seq)
		require.NoError(t, err)
		whole, err := transport.Whole(t.Context(), stream, last)
		require.NoError(t, err)
		require.True(t, string(data) == string(whole), "%d bytes", size)
	}
	for _, named := range []string{"1", "0", "x", "999"} {
		last.Header.Set(protocol.HeaderParts, named)
		_, err := transport.Whole(t.Context(), stream, last)
		require.ErrorIs(t, err, jetstream.ErrMsgNotFound, "%q is no part", named)
	}
}

func TestLargeEntriesAndRepliesTravelInParts(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, engine.Config{})
	draft := wire.Draft{Flow: "large", Text: strings.Repeat("naïve \"text\"\n", 250_000)}
	_, err := b.SaveDraft(t.Context(), draft)
	require.NoError(t, err)
	stored, err := b.Draft(t.Context(), "large")
	require.NoError(t, err)
	require.True(t, stored.Text == draft.Text)
}

func TestAskRepeatsUntilAnswered(t *testing.T) {
	t.Parallel()
	l := dial(t)
	var asked atomic.Int32
	_, err := l.Conn.Subscribe(l.Namespace.Query(3), func(msg *nats.Msg) {
		if asked.Add(1) == 1 {
			// A reply that lost its other part.
			_ = l.Conn.PublishMsg(&nats.Msg{Subject: msg.Reply, Data: []byte(`{"draft":`), Header: nats.Header{protocol.HeaderPart: {"1/2 x"}}})
			return
		}
		_ = l.Respond(msg.Reply, &protocol.Answer{Draft: &wire.Draft{Text: "second"}})
	})
	require.NoError(t, err)
	answer, err := l.Ask(t.Context(), 3, &protocol.Query{Draft: "f"})
	require.NoError(t, err)
	require.Equal(t, "second", answer.Draft.Text)
}

func TestTroubleRefusesOnlyNewWorkAndPasses(t *testing.T) {
	t.Parallel()
	l := dial(t)
	require.NoError(t, l.Announce(&wire.Member{Trouble: map[int]string{2: "no room", 99: "no such partition"}}))
	testbed.Eventually(t, "the trouble is heard", func() bool { return l.Trouble(2) != nil })
	_, err := l.Append(t.Context(), 2, &protocol.Entry{Starts: []protocol.Start{{}}})
	require.ErrorIs(t, err, wire.Unavailable)
	require.ErrorContains(t, err, "no room")
	require.NoError(t, l.TroubleEverywhere())

	ctx, cancel := context.WithCancel(t.Context())
	_, err = l.Conn.Subscribe(l.Namespace.Log(2), func(*nats.Msg) { cancel() })
	require.NoError(t, err)
	_, err = l.Append(ctx, 2, &protocol.Entry{Command: &protocol.Command{Command: wire.Command{Action: wire.Cancel}}})
	require.ErrorIs(t, err, context.Canceled, "the command was sent")
	testbed.Eventually(t, "the trouble has passed", func() bool { return l.Trouble(2) == nil })
}
