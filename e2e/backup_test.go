package e2e

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// A load starts parents without pause. Each calls children in earlier and later partitions than its own.
type load struct {
	mutex sync.Mutex
	runs  []string
	stop  func()
}

func startLoad(t *testing.T, b *testbed.Braid) *load {
	b.MustDeploy(`{flow: one, nodes: {a: {type: tally, with: 1}}, output: "${nodes.a}"}`)
	b.MustDeploy(`{flow: two, nodes: {a: {type: tally, with: 2}}, output: "${nodes.a}"}`)
	b.MustDeploy(`{flow: many, nodes: {a: {type: flow, ref: "${item}", foreach: [one, two]}}, output: "${nodes.a}"}`)
	ctx, cancel := context.WithCancel(t.Context())
	var starters sync.WaitGroup
	l := &load{stop: func() { cancel(); starters.Wait() }}
	t.Cleanup(l.stop)
	for range 2 {
		starters.Go(func() {
			for ctx.Err() == nil {
				run, err := b.Start(t.Context(), client.Start{Flow: "many"})
				if !assert.NoError(t, err) {
					return
				}
				l.mutex.Lock()
				l.runs = append(l.runs, run.Run)
				l.mutex.Unlock()
			}
		})
	}
	return l
}

func (l *load) acknowledged() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.runs
}

// requireSound checks that runs end as they should, that no other is stuck, and that messages still pass.
func requireSound(t *testing.T, b *testbed.Braid, runs []string) {
	for _, run := range append([]string{b.MustStart("many", nil)}, runs...) {
		require.Equal(t, "[1,2]", string(b.MustEnd(run, wire.Completed).Output))
	}
	testbed.Eventually(t, "every run has ended", func() bool {
		stats, err := b.Stats(t.Context(), 0)
		return err == nil && stats.OpenRuns == 0
	})
}

func TestEverySetupIsBackedUpWholeUnderLoad(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(*testing.T) engine.Config{
		"embedded": func(*testing.T) engine.Config { return engine.Config{} },
		"redis":    func(t *testing.T) engine.Config { return engine.Config{Redis: testbed.StartRedis(t).URL} },
		"nats":     func(t *testing.T) engine.Config { return engine.Config{NATS: testbed.StartNATS(t).URL} },
		"both":     func(t *testing.T) engine.Config { config, _, _ := outsideServers(t); return config },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config, _ := withTally(shortMargin(setUp(t)))
			config.DataDir, config.ServeBackups, config.Sync = t.TempDir(), true, engine.SyncInterval
			config.Worker.Lease = 2 * time.Second // those in the backup must run out
			b := testbed.Start(t, config)
			finished, content := archivedRun(t, b), strings.Repeat("0123456789", 300_000)
			file, err := b.Upload(t.Context(), "digits", "text/plain", strings.NewReader(content))
			require.NoError(t, err)
			load := startLoad(t, b)
			testbed.Eventually(t, "runs have started", func() bool { return len(load.acknowledged()) > 50 })
			runs := load.acknowledged()
			backup := backupOf(t, config)
			load.stop()
			require.NoError(t, b.Close())

			config, _ = withTally(setUp(t))
			config.DataDir, config.Sync = t.TempDir(), engine.SyncInterval
			require.NoError(t, engine.Restore(t.Context(), config, bytes.NewReader(backup)))
			b = testbed.Start(t, config)
			requireSound(t, b, runs)
			require.JSONEq(t, `{"n":7}`, string(b.MustGet(finished).Nodes["a"].Output))
			reader, err := b.Open(t.Context(), file)
			require.NoError(t, err)
			restored, err := io.ReadAll(reader)
			require.NoError(t, err)
			require.Equal(t, content, string(restored))
		})
	}
}

func TestAFlushedRedisIsRestoredBesideTheEmbeddedLog(t *testing.T) {
	t.Parallel()
	store := testbed.StartRedis(t)
	config, _ := withTally(engine.Config{DataDir: t.TempDir(), Redis: store.URL, ServeBackups: true})
	b := testbed.Start(t, shortMargin(config))
	parked := parkRuns(b)
	awaitTrimmed(t, b)
	require.NoError(t, b.Close())

	b = testbed.Start(t, config)
	load := startLoad(t, b)
	backup := backupOf(t, config)
	before := len(load.acknowledged())
	testbed.Eventually(t, "more runs have started", func() bool { return len(load.acknowledged()) > before+10 })
	load.stop()
	require.NoError(t, b.Close())
	require.NoError(t, store.Client().FlushAll(t.Context()).Err())
	require.Contains(t, startRefused(t, config), "braid restore")

	require.NoError(t, engine.Restore(t.Context(), config, bytes.NewReader(backup)))
	b = testbed.Start(t, config)
	finishParked(t, b, parked)
	requireSound(t, b, load.acknowledged())
}

func TestOnlyTheOwnerOfTheFolderGetsABackup(t *testing.T) {
	t.Parallel()
	config := engine.Config{DataDir: t.TempDir(), ServeBackups: true}
	b := testbed.Start(t, config)
	path := filepath.Join(config.DataDir, "backup-port")
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())

	port, err := os.ReadFile(path)
	require.NoError(t, err)
	address, _, _ := strings.Cut(string(port), " ")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusForbidden, response.StatusCode)

	require.NoError(t, b.Close())
	require.NoFileExists(t, path)
}
