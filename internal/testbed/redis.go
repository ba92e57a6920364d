// Package testbed starts the real servers that tests run on, on loopback. Only tests import it.
package testbed

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/process"
)

// FreePort reserves a loopback port.
func FreePort(t testing.TB) int {
	t.Helper()
	port, err := process.ReservePort()
	require.NoError(t, err)
	return port
}

// A Redis is a redis-server process that ends with its test.
type Redis struct {
	URL, Addr, Port, Dir string
	t                    testing.TB
	args                 []string
	process              *exec.Cmd
}

// StartRedis starts a server with an append-only file. Args override its settings.
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	defaults := []string{"--appendonly", "yes", "--appendfsync", "everysec", "--save", "", "--repl-diskless-sync-delay", "0"}
	return startRedis(t, nil, append(defaults, args...))
}

func startRedis(t testing.TB, before, after []string) *Redis {
	t.Helper()
	port := strconv.Itoa(FreePort(t))
	r := &Redis{URL: "redis://127.0.0.1:" + port, Addr: "127.0.0.1:" + port, Port: port, Dir: t.TempDir(), t: t}
	r.args = slices.Concat(before, []string{"--bind", "127.0.0.1", "--port", port, "--dir", r.Dir}, after)
	t.Cleanup(r.Kill)
	r.Start()
	return r
}

// StartSentinel watches a master under the name "main", and fails over on its own vote.
func StartSentinel(t testing.TB, master *Redis) *Redis {
	t.Helper()
	file := filepath.Join(t.TempDir(), "sentinel.conf")
	settings := "sentinel monitor main 127.0.0.1 " + master.Port + " 1\n" +
		"sentinel down-after-milliseconds main 500\n" +
		"sentinel failover-timeout main 2000\n"
	require.NoError(t, os.WriteFile(file, []byte(settings), 0o600))
	return startRedis(t, []string{file, "--sentinel"}, nil)
}

// StartRedisCluster starts three masters and, as the fourth node, a replica of the first. It waits until they serve all slots.
func StartRedisCluster(t testing.TB) (nodes []*Redis) {
	t.Helper()
	const slots, count = 16384, 3
	firstBus := strconv.Itoa(FreePort(t))
	for i := range count + 1 {
		bus := firstBus
		if i > 0 {
			bus = strconv.Itoa(FreePort(t))
		}
		nodes = append(nodes, StartRedis(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-node-timeout", "1500"))
		client := nodes[i].Client()
		if i < count {
			require.NoError(t, client.Do(t.Context(), "CLUSTER", "ADDSLOTSRANGE", i*slots/count, (i+1)*slots/count-1).Err())
		}
		require.NoError(t, client.Do(t.Context(), "CLUSTER", "MEET", "127.0.0.1", nodes[0].Port, firstBus).Err())
	}
	master := nodes[0].Client().ClusterMyID(t.Context()).Val()
	replica := nodes[count].Client()
	Eventually(t, "the replica knows its master", func() bool {
		return replica.ClusterReplicate(t.Context(), master).Err() == nil
	})
	nodes[count].AwaitFollowing()
	for _, node := range nodes {
		client := node.Client()
		Eventually(t, "the cluster is whole", func() bool {
			replicas, _ := client.Do(t.Context(), "CLUSTER", "REPLICAS", master).Slice()
			return len(replicas) == 1 && strings.Contains(client.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
		})
	}
	return nodes
}

// Start starts the server again after Kill, on the same port and folder.
func (r *Redis) Start() {
	r.t.Helper()
	r.process = exec.Command(process.RedisServer(), r.args...)
	// Through this pipe, Wait also waits for a child that is still writing in the folder.
	r.process.Stdout = io.Discard
	require.NoError(r.t, r.process.Start(), "the tests need redis-server; scripts/test installs it")
	client := r.Client()
	Eventually(r.t, "Redis answers", func() bool {
		conn, err := net.Dial("tcp", r.Addr)
		return err == nil && conn.Close() == nil && !redis.IsLoadingError(client.Ping(context.Background()).Err())
	})
}

// AwaitFollowing waits until a replica has copied its master.
func (r *Redis) AwaitFollowing() {
	r.t.Helper()
	client := r.Client()
	Eventually(r.t, "the replica follows", func() bool {
		return client.InfoMap(r.t.Context(), "replication").Item("Replication", "master_link_status") == "up"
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
