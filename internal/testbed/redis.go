// Package testbed starts the real servers that tests run on, on loopback. Only tests import it.
package testbed

import (
	"context"
	"net"
	"os/exec"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// FreePort returns a loopback port that nothing listens on just now.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

// A Redis is a redis-server process that ends with its test.
type Redis struct {
	URL, Addr, Dir string
	t              testing.TB
	args           []string
	process        *exec.Cmd
}

// StartRedis starts a server with an append-only file. Args override its settings.
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	port := strconv.Itoa(FreePort(t))
	r := &Redis{URL: "redis://127.0.0.1:" + port, Addr: "127.0.0.1:" + port, Dir: t.TempDir(), t: t}
	r.args = append([]string{"--bind", "127.0.0.1", "--port", port, "--dir", r.Dir, "--appendonly", "yes", "--appendfsync", "everysec", "--save", ""}, args...)
	t.Cleanup(r.Kill)
	r.Start()
	return r
}

// Start starts the server again after Kill, on the same port and folder.
func (r *Redis) Start() {
	r.t.Helper()
	r.process = exec.Command("redis-server", r.args...)
	require.NoError(r.t, r.process.Start(), "the tests need redis-server; scripts/test installs it")
	client := r.Client()
	Eventually(r.t, "Redis answers", func() bool {
		conn, err := net.Dial("tcp", r.Addr)
		return err == nil && conn.Close() == nil && !redis.IsLoadingError(client.Ping(context.Background()).Err())
	})
}

// Kill ends the server at once.
func (r *Redis) Kill() {
	if r.process != nil && r.process.Process != nil {
		_ = r.process.Process.Kill()
		_ = r.process.Wait()
	}
	r.process = nil
}

// Client returns a connection that is closed with the test.
func (r *Redis) Client() *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: r.Addr})
	r.t.Cleanup(func() { _ = client.Close() })
	return client
}
