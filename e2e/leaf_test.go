package e2e

import (
	"net/url"
	"strconv"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func TestALeafNodeNeedsNoFlag(t *testing.T) {
	t.Parallel()
	port := testbed.FreePort(t)
	testbed.StartNATS(t, func(o *server.Options) {
		o.JetStream = false
		o.LeafNode = server.LeafNodeOpts{Host: "127.0.0.1", Port: port}
	})
	hub := &url.URL{Scheme: "nats-leaf", Host: "127.0.0.1:" + strconv.Itoa(port)}
	leaf := testbed.StartNATS(t, func(o *server.Options) {
		o.ServerName = "edge"
		o.LeafNode.Remotes = []*server.RemoteLeafOpts{{URLs: []*url.URL{hub}}}
	})
	require.NotEmpty(t, leaf.JetStream().Conn().ConnectedClusterName())
	config := engine.Config{NATS: leaf.URL, Redis: testbed.StartRedis(t).URL}

	first := testbed.Start(t, config)
	run := first.MustStart(first.MustDeploy("flow: edge\nnodes: {a: {type: set, with: 1}}"), nil)
	first.MustEnd(run, wire.Completed)
	require.NoError(t, first.Close())

	testbed.Start(t, config).MustEnd(run, wire.Completed)
}
