package mq_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/executors/mq"
	"github.com/braidflow/braid/executors/mq/kafka"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func TestAFileIsSentIfTheBrokerTakesIt(t *testing.T) {
	t.Parallel()
	r := rig{testbed.Start(t, engine.Config{NATS: testbed.StartNATS(t).URL, DataDir: t.TempDir()}), t}
	stream := r.stream(jetstream.StreamConfig{})
	const keys = `ref: orders.scan, with: {body: "${input}"}`
	scan, err := r.Upload(t.Context(), "scan.png", "image/png", strings.NewReader("\x89PNG\x00"))
	require.NoError(t, err)
	r.MustEnd(r.start(keys, scan), wire.Completed)
	msg := r.message(stream, 1)
	require.Equal(t, "\x89PNG\x00", string(msg.Data))
	require.Equal(t, "image/png", msg.Header.Get("Content-Type"))

	large, err := r.Upload(t.Context(), "large.png", "", bytes.NewReader(make([]byte, 2<<20)))
	require.NoError(t, err)
	node := r.MustEnd(r.start(keys, large), wire.Failed).Nodes["send"]
	require.Contains(t, node.Error, "the body is 2097152 bytes, and the broker takes 1048576")
	require.Equal(t, 1, node.Attempts)
}

func TestKafkaKnowsItsLimitUnconnected(t *testing.T) {
	target, err := kafka.New(&connections.Connection{URL: fmt.Sprint("127.0.0.1:", testbed.FreePort(t))})
	require.NoError(t, err)
	defer target.Close()
	limit, err := target.(mq.Limited).MaxBody()
	require.NoError(t, err)
	require.InDelta(t, 1_000_000, limit, 1000)
}
