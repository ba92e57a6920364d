package testbed

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// Patience is how long a test waits for a condition. It is generous, since only failures take that long.
const Patience = 60 * time.Second

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(Patience); !holds(); <-poll.C {
		require.True(t, time.Now().Before(deadline), "timed out waiting until %s", what)
	}
}

// Corpus returns the path of a file among the public test files.
// They are not part of the project, so without them the test is skipped.
func Corpus(t testing.TB, elements ...string) string {
	t.Helper()
	root := os.Getenv("BRAID_CORPUS")
	if root == "" {
		t.Skip("set BRAID_CORPUS to the folder of public test files")
	}
	return filepath.Join(append([]string{root}, elements...)...)
}

// BothStores runs a test on the embedded store and on Redis.
func BothStores(t *testing.T, test func(t *testing.T, config engine.Config)) {
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, engine.Config{DataDir: t.TempDir()})
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		test(t, engine.Config{DataDir: t.TempDir(), Redis: StartRedis(t).URL})
	})
}

// A Braid is an engine that ends with its test. Its Must methods fail the test on any error.
type Braid struct {
	*engine.Engine
	t      testing.TB
	config engine.Config
}

// Start starts an engine. Unless the config says otherwise, it does not fsync each entry, and listens on a free port.
func Start(t testing.TB, config engine.Config) *Braid {
	t.Helper()
	if config.Sync == "" {
		config.Sync = engine.SyncInterval
	}
	if config.NATS == "" && config.NATSListen == "" {
		config.NATSListen = "127.0.0.1:0"
	}
	if config.Logger == nil {
		config.Logger = zaptest.NewLogger(t, zaptest.Level(zap.WarnLevel))
	}
	if config.Worker.Drain == 0 {
		config.Worker.Drain = 100 * time.Millisecond
	}
	b := &Braid{t: t, config: config}
	b.start()
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func (b *Braid) context() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	b.t.Cleanup(cancel)
	return ctx
}

func (b *Braid) start() {
	b.t.Helper()
	var err error
	b.Engine, err = engine.Start(b.context(), b.config)
	require.NoError(b.t, err)
}

// Restart closes the engine and starts another on the same data.
func (b *Braid) Restart() {
	b.t.Helper()
	require.NoError(b.t, b.Close())
	b.start()
}

// MustDeploy deploys a file and returns the id of its first flow.
func (b *Braid) MustDeploy(source string) string {
	b.t.Helper()
	deployed, err := b.Deploy(b.context(), []byte(source))
	require.NoError(b.t, err)
	return deployed[0].Flow
}

// MustStart starts a run and returns its id.
func (b *Braid) MustStart(flow string, input any) string {
	b.t.Helper()
	started, err := b.Start(b.context(), client.Start{Flow: flow, Input: input})
	require.NoError(b.t, err)
	return started.Run
}

// MustGet returns a run with its nodes.
func (b *Braid) MustGet(id string) *wire.Run {
	b.t.Helper()
	run, err := b.Get(b.context(), id)
	require.NoError(b.t, err)
	return run
}

// MustEnd waits for a run to end, requires a status, and returns it with its nodes.
func (b *Braid) MustEnd(id string, status wire.Status) *wire.Run {
	b.t.Helper()
	run, err := b.Wait(b.context(), id)
	require.NoError(b.t, err)
	require.Equal(b.t, status, run.Status, run.Error)
	return b.MustGet(id)
}

// AwaitNode waits until a node of a run has a status.
func (b *Braid) AwaitNode(id, node string, status wire.Status) {
	b.t.Helper()
	Eventually(b.t, node+" is "+string(status), func() bool { return b.MustGet(id).Nodes[node].Status == status })
}
