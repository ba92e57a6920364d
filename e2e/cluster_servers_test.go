package e2e

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
)

func TestTLSAndCredentialsOnBothServers(t *testing.T) {
	t.Parallel()
	files, port := testbed.Certificate(t), strconv.Itoa(testbed.FreePort(t))
	testbed.StartRedis(t, "--requirepass", "s3cr/et", "--tls-port", port, "--tls-cert-file", files.Cert, "--tls-key-file", files.Key, "--tls-ca-cert-file", files.CA)
	secure, err := server.GenTLSConfig(&server.TLSConfigOpts{CertFile: files.Cert, KeyFile: files.Key, CaFile: files.CA, Verify: true})
	require.NoError(t, err)
	broker := testbed.StartNATS(t, func(o *server.Options) {
		o.Username, o.Password, o.TLSConfig, o.TLSTimeout = "braid", "s3cr/et", secure, testbed.Patience.Seconds()
	})
	config, _ := withTally(engine.Config{
		NATS: "tls://braid:s3cr%2Fet@" + broker.Addr, NATSTLS: files, Redis: "rediss://default:s3cr%2Fet@127.0.0.1:" + port, RedisTLS: files,
	})
	b := testbed.Start(t, config)
	finishParked(t, b, parkRuns(b))

	for want, spoil := range map[string]func(*engine.Config){
		"Authorization Violation": func(c *engine.Config) { c.NATS = "tls://braid:s3cr-wrong@" + broker.Addr },
		"NATS URL cannot be read": func(c *engine.Config) { c.NATS = "tls://braid:s3cr/et@" + broker.Addr },
		"encode the password":     func(c *engine.Config) { c.NATS = "tls://s3cr,et@" + broker.Addr },
		"WRONGPASS":               func(c *engine.Config) { c.Redis = "rediss://default:s3cr-wrong@127.0.0.1:" + port },
		"Redis URL cannot be":     func(c *engine.Config) { c.Redis = "rediss://default:s3cr/et@127.0.0.1:" + port },
		"unknown authority":       func(c *engine.Config) { c.RedisTLS = engine.TLS{} },
	} {
		spoilt := config
		spoil(&spoilt)
		refusal := startRefused(t, spoilt)
		require.Contains(t, refusal, want)
		require.NotContains(t, refusal, "s3cr")
	}
}

func TestEmbeddedListenerAndItsToken(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"0.0.0.0:0", ":0", "[::]:0"} {
		require.Contains(t, startRefused(t, engine.Config{NATSListen: address}), "needs a token")
	}
	files := testbed.Certificate(t)
	b := testbed.Start(t, engine.Config{NATSToken: "s3cret", NATSTLS: files})
	_, err := nats.Connect(b.NATSURL, nats.RootCAs(files.CA))
	require.ErrorIs(t, err, nats.ErrAuthorization)
	config, _ := withTally(engine.Config{NATS: b.NATSURL, NATSToken: "s3cret", NATSTLS: engine.TLS{CA: files.CA}, NoScheduler: true})
	finishParked(t, b, parkRuns(testbed.Start(t, config)))
}

func TestSettingsThatCouldLoseDataAreRefused(t *testing.T) {
	t.Parallel()
	evicting := testbed.StartRedis(t, "--maxmemory-policy", "allkeys-lru")
	require.Contains(t, startRefused(t, engine.Config{Redis: evicting.URL}), "set it to noeviction")
	replica := testbed.StartRedis(t, "--replicaof", "127.0.0.1", evicting.Port)
	require.Contains(t, startRefused(t, engine.Config{Redis: replica.URL}), "it is a replica")
	require.Contains(t, startRefused(t, engine.Config{NATS: testbed.StartNATS(t, func(o *server.Options) { o.JetStream = false }).URL}), "--jetstream")
	require.Contains(t, startRefused(t, engine.Config{NATS: testbed.StartNATS(t, func(o *server.Options) { o.MaxPayload = 64 << 10 }).URL}), "max_payload")

	broker := testbed.StartNATS(t)
	js, count := broker.JetStream(), 0
	for remedy, stream := range map[string]jetstream.StreamConfig{
		"file storage":     {Storage: jetstream.MemoryStorage},
		"max_age to 0":     {MaxAge: time.Hour},
		"discard policy":   {MaxBytes: 1 << 20},
		"limits retention": {Retention: jetstream.InterestPolicy},
		"overlap":          {Name: "theirs"},
	} {
		count++
		namespace := fmt.Sprint("n", count)
		if stream.Subjects = []string{namespace + ".events.>"}; stream.Name == "" {
			stream.Name = namespace + "_events"
		}
		_, err := js.CreateStream(t.Context(), stream)
		require.NoError(t, err)
		require.Contains(t, startRefused(t, engine.Config{NATS: broker.URL, Namespace: namespace}), remedy)
	}
}

func TestSecondLogOnOneRedisIsRefused(t *testing.T) {
	t.Parallel()
	config, _ := withTally(engine.Config{Redis: testbed.StartRedis(t).URL})
	b := testbed.Start(t, config)
	runs := parkRuns(b)
	require.Contains(t, startRefused(t, config), "another log")
	finishParked(t, b, runs)
}

func TestSecondStoreOnOneLogIsRefused(t *testing.T) {
	t.Parallel()
	config, _ := withTally(engine.Config{NATS: testbed.StartNATS(t).URL, DataDir: t.TempDir()})
	b := testbed.Start(t, config)
	runs := parkRuns(b)
	require.Contains(t, startRefused(t, config), "another Braid is using the data folder")
	require.Contains(t, startRefused(t, engine.Config{NATS: config.NATS, DataDir: t.TempDir()}), "Several schedulers need Redis")
	require.Contains(t, startRefused(t, engine.Config{NATS: config.NATS, Redis: testbed.StartRedis(t).URL}), "is used with the embedded store")
	b.Restart()
	finishParked(t, b, runs)
}

func TestRedisClusterLosesOneNodesDataAndThenAMaster(t *testing.T) {
	t.Parallel()
	nodes := testbed.StartRedisCluster(t)
	config, tally := withTally(engine.Config{Redis: nodes[0].URL + "?addr=" + nodes[1].Addr})
	b := testbed.Start(t, config)
	runs := parkRuns(b)
	for _, node := range nodes[:3] {
		require.NotZero(t, node.Client().DBSize(t.Context()).Val(), "the partitions are spread")
	}
	require.NoError(t, nodes[2].Client().FlushAll(t.Context()).Err())
	finishParked(t, b, runs)
	later := parkRuns(b)
	nodes[0].Kill()
	finishParked(t, b, later)
	runs = append(runs, later...)
	tally.requireOnceEach(t, 2*len(runs))
}

// rememberKeys copies a Redis's keys at one moment, and returns what puts them back.
func rememberKeys(t *testing.T, server *redis.Client) (putBack func()) {
	ctx := t.Context()
	testbed.Eventually(t, "it holds every partition", func() bool { return server.DBSize(ctx).Val() == 3*protocol.Partitions })
	dumps, reading := map[string]*redis.StringCmd{}, server.TxPipeline()
	for _, key := range server.Keys(ctx, "*").Val() {
		dumps[key] = reading.Dump(ctx, key)
	}
	_, err := reading.Exec(ctx)
	require.NoError(t, err)
	return func() {
		writing := server.TxPipeline()
		for key, dump := range dumps {
			writing.RestoreReplace(ctx, key, 0, dump.Val())
		}
		_, err := writing.Exec(ctx)
		require.NoError(t, err)
	}
}

func TestSentinelFailsOverToAReplicaThatIsBehind(t *testing.T) {
	t.Parallel()
	master := testbed.StartRedis(t)
	replica := testbed.StartRedis(t, "--replicaof", "127.0.0.1", master.Port)
	replica.AwaitFollowing()
	sentinel := testbed.StartSentinel(t, master)
	require.Contains(t, startRefused(t, engine.Config{Redis: sentinel.URL}), "master_name")
	toSentinel := testbed.StartProxy(t, sentinel.Addr)
	config, tally := withTally(engine.Config{Redis: "redis://" + toSentinel.Addr() + "?master_name=main"})
	b, successor := testbed.Start(t, config), replica.Client()
	runs := parkRuns(b)
	goBack := rememberKeys(t, successor)
	runs = append(runs, parkRuns(b)...)

	// Braid hears of the new master only once that has lost the later runs.
	thaw := toSentinel.Freeze()
	defer thaw()
	master.Kill()
	testbed.Eventually(t, "the replica is promoted", func() bool {
		return successor.InfoMap(t.Context(), "replication").Item("Replication", "role") == "master"
	})
	goBack()
	thaw()
	finishParked(t, b, runs)
	tally.requireOnceEach(t, 2*len(runs))
}
