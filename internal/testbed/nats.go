package testbed

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/proxy"
)

// A NATS is a real server in the test's process, which Braid reaches as an outside one.
type NATS struct {
	URL, Addr string
	Options   *server.Options
	t         testing.TB
	server    *server.Server
}

// StartNATS starts a server with JetStream. Each change may alter its options.
func StartNATS(t testing.TB, changes ...func(*server.Options)) *NATS {
	t.Helper()
	options := &server.Options{
		Host:      "127.0.0.1",
		Port:      FreePort(t),
		JetStream: true,
		StoreDir:  t.TempDir(),
		NoSigs:    true,
		NoLog:     true,
	}
	for _, change := range changes {
		change(options)
	}
	n := &NATS{Addr: fmt.Sprintf("127.0.0.1:%d", options.Port), Options: options, t: t}
	n.URL = "nats://" + n.Addr
	t.Cleanup(n.Stop)
	n.Start()
	return n
}

// StartNATSCluster starts three nodes, and does not wait for them to elect a leader.
func StartNATSCluster(t testing.TB) (nodes []*NATS, urls string) {
	t.Helper()
	var routes []*url.URL
	var ports []int
	for i := range 3 {
		ports = append(ports, FreePort(t))
		routes = append(routes, &url.URL{Scheme: "nats", Host: fmt.Sprintf("127.0.0.1:%d", ports[i])})
	}
	for i, port := range ports {
		nodes = append(nodes, StartNATS(t, func(o *server.Options) {
			o.ServerName = fmt.Sprint("node-", i)
			o.Routes = routes
			o.Cluster = server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: port}
		}))
		urls += "," + nodes[i].URL
	}
	return nodes, strings.TrimPrefix(urls, ",")
}

// Start starts the server again after Stop, on the same port and folder.
func (n *NATS) Start() {
	n.t.Helper()
	var err error
	n.server, err = server.NewServer(n.Options.Clone())
	require.NoError(n.t, err)
	n.server.Start()
	require.True(n.t, n.server.ReadyForConnections(Patience), "NATS did not start")
}

// Stop shuts the server down.
func (n *NATS) Stop() {
	if n.server != nil {
		n.server.Shutdown()
		n.server.WaitForShutdown()
	}
}

// JetStream returns a connection that is closed with the test.
func (n *NATS) JetStream() jetstream.JetStream {
	n.t.Helper()
	conn, err := nats.Connect(n.URL)
	require.NoError(n.t, err)
	n.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(n.t, err)
	return js
}

// StartProxy relays to one of the test's own servers until the test ends.
func StartProxy(t testing.TB, addr string) *proxy.Proxy {
	t.Helper()
	relay, err := proxy.Start(addr)
	require.NoError(t, err)
	t.Cleanup(relay.Close)
	return relay
}
