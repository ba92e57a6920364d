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
	secure := newMutual(t)
	remote := testbed.StartNATS(t, func(o *server.Options) {
		o.Authorization, o.MaxPayload, o.TLSConfig, o.TLSTimeout, o.AuthTimeout = password, 4<<20, secure.config, testbed.Patience.Seconds(), testbed.Patience.Seconds()+1
	})
	conn, err := nats.Connect(remote.URL, nats.Token(password), nats.Secure(secure.config))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "orders"})
	require.NoError(t, err)
	b := broker{
		connection: `type: nats, url: "` + remote.URL + `", token: "${secrets.BROKER}"` + secure.keys(), source: "stream: orders",
		put: func(id, body string) {
			_, err := js.PublishMsg(t.Context(), &nats.Msg{Subject: "orders", Data: []byte(body), Header: nats.Header{"Traceparent": {traceparent}}}, jetstream.WithMsgID(id))
			require.NoError(t, err)
		},
		rewind: func() {
			require.NoError(t, stream.DeleteConsumer(t.Context(), <-stream.ConsumerNames(t.Context()).Name()))
		},
	}
	testBroker(t, b)

	// The client library would take this message for word from the server.
	r := b.target(t)
	stop := r.read(b)
	_, err = js.PublishMsg(t.Context(), &nats.Msg{Subject: "orders", Header: nats.Header{"Status": {"409"}}})
	require.NoError(t, err)
	b.put("", `{"id":"behind"}`)
	r.started(`{"id":"behind"}`)
	testbed.Eventually(t, "every message is acknowledged", func() bool {
		consumer := <-stream.ListConsumers(t.Context()).Info()
		return consumer.NumAckPending == 0
	})
	stop()

	_, err = conn.Subscribe("prices", func(msg *nats.Msg) { _ = msg.Respond([]byte("7")) })
	require.NoError(t, err)
	require.NoError(t, conn.Flush())
	require.Equal(t, "7", string(b.target(t).send("prices", "mode: request", wire.Completed).Output))

	b.target(t).noticesOutage(b, remote.Stop, "the connection to NATS is lost")
}
