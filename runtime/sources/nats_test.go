package sources_test

import (
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/wire"
)

func TestNATS(t *testing.T) {
	t.Parallel()
	remote, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, Authorization: password, JetStream: true, StoreDir: t.TempDir(), MaxPayload: 4 << 20, NoSigs: true,
	})
	require.NoError(t, err)
	remote.Start()
	t.Cleanup(func() { remote.Shutdown(); remote.WaitForShutdown() })
	require.True(t, remote.ReadyForConnections(testbed.Patience))
	conn, err := nats.Connect(remote.ClientURL(), nats.Token(password))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "orders"})
	require.NoError(t, err)
	b := broker{
		connection: `type: nats, url: "` + remote.ClientURL() + `", token: "${secrets.BROKER}"`, source: "stream: orders",
		put: func(id, body string) {
			_, err := js.Publish(t.Context(), "orders", []byte(body), jetstream.WithMsgID(id))
			require.NoError(t, err)
		},
		rewind: func() {
			require.NoError(t, stream.DeleteConsumer(t.Context(), <-stream.ConsumerNames(t.Context()).Name()))
		},
	}
	testBroker(t, b)

	_, err = conn.Subscribe("prices", func(msg *nats.Msg) { _ = msg.Respond([]byte("7")) })
	require.NoError(t, err)
	require.NoError(t, conn.Flush())
	require.Equal(t, "7", string(b.target(t).send("prices", "mode: request", wire.Completed).Output))
}
