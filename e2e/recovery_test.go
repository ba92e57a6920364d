package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// rememberFolder copies a folder, and returns what puts the copy back.
func rememberFolder(t *testing.T, dir string) (putBack func()) {
	saved := t.TempDir()
	require.NoError(t, os.CopyFS(saved, os.DirFS(dir)))
	return func() {
		require.NoError(t, os.RemoveAll(dir))
		require.NoError(t, os.CopyFS(dir, os.DirFS(saved)))
	}
}

func backupOf(t *testing.T, config engine.Config) []byte {
	var backup bytes.Buffer
	require.NoError(t, engine.Backup(t.Context(), config, &backup))
	return backup.Bytes()
}

// archivedRun finishes a run, and waits until the archive holds it.
func archivedRun(t *testing.T, b *testbed.Braid) string {
	run := b.MustStart(b.MustDeploy(onPing), map[string]int{"n": 7})
	testbed.Eventually(t, "the run is archived", func() bool { return streamState(t, b.Link().JetStream, "braid_archive").Msgs > 0 })
	return run
}

func TestRedisThatGoesBackCatchesUp(t *testing.T) {
	t.Parallel()
	store := testbed.StartRedis(t, "--appendonly", "no")
	config, tally := withTally(engine.Config{Redis: store.URL})
	b := testbed.Start(t, config)
	runs := parkRuns(b)
	require.NoError(t, store.Client().Save(t.Context()).Err())
	finishParked(t, b, runs[:4])
	runs = append(runs, parkRuns(b)...)

	store.Kill()
	store.Start()
	finishParked(t, b, runs[4:12])
	require.NoError(t, store.Client().FlushAll(t.Context()).Err())
	finishParked(t, b, runs[12:])
	for _, run := range runs {
		require.Equal(t, wire.Completed, b.MustGet(run).Status)
	}
	tally.requireOnceEach(t, 2*len(runs))
}

func TestBackupOfADataFolderRestoresAnywhere(t *testing.T) {
	t.Parallel()
	config, _ := withTally(engine.Config{DataDir: t.TempDir()})
	b := testbed.Start(t, config)
	runs, finished := parkRuns(b), archivedRun(t, b)
	require.ErrorContains(t, engine.Backup(t.Context(), config, &bytes.Buffer{}), "stop it first")
	require.NoError(t, b.Close())
	backup := backupOf(t, config)

	for name, target := range map[string]func(t *testing.T) engine.Config{
		"folder":  func(t *testing.T) engine.Config { return engine.Config{DataDir: filepath.Join(t.TempDir(), "new")} },
		"servers": func(t *testing.T) engine.Config { config, _, _ := outsideServers(t); return config },
	} {
		t.Run(name, func(t *testing.T) {
			config, tally := withTally(target(t))
			require.NoError(t, engine.Restore(t.Context(), config, bytes.NewReader(backup)))
			b := testbed.Start(t, config)
			require.JSONEq(t, `{"n":7}`, string(b.MustGet(finished).Nodes["a"].Output))
			finishParked(t, b, runs)
			tally.requireOnceEach(t, len(runs))
		})
	}

	t.Run("refusals", func(t *testing.T) {
		other, _ := withTally(engine.Config{DataDir: t.TempDir()})
		b := testbed.Start(t, other)
		theirs := parkRuns(b)
		require.NoError(t, b.Close())
		flipped := bytes.Clone(backup)
		flipped[len(flipped)/2] ^= 1
		for _, c := range []struct{ file, want string }{
			{string(backup), "another log"},
			{string(backup[:len(backup)-1]), "damaged or cut short"},
			{string(flipped), "damaged or cut short"},
			{"", "not a backup"},
			{strings.Replace(string(backup), "backup 2", "backup 3", 1), "upgrade Braid"},
			{strings.Replace(string(backup), "namespace braid", "namespace blue", 1), "--namespace blue"},
		} {
			require.ErrorContains(t, engine.Restore(t.Context(), other, strings.NewReader(c.file)), c.want)
		}
		finishParked(t, testbed.Start(t, other), theirs)
	})
}

func TestOnlineBackupOfRedisIsCompletedByTheLog(t *testing.T) {
	t.Parallel()
	config, _, store := outsideServers(t)
	config, tally := withTally(config)
	b := testbed.Start(t, config)
	runs := parkRuns(b)
	backup := backupOf(t, config)
	require.EqualValues(t, 3*protocol.Partitions, store.Client().DBSize(t.Context()).Val(), "no copy is left behind")
	runs = append(runs, parkRuns(b)...)
	require.ErrorContains(t, engine.Restore(t.Context(), config, bytes.NewReader(backup)), "stop all schedulers")
	require.NoError(t, b.Close())

	config.Redis = testbed.StartRedis(t).URL
	require.NoError(t, engine.Restore(t.Context(), config, bytes.NewReader(backup)))
	finishParked(t, testbed.Start(t, config), runs)
	tally.requireOnceEach(t, 2*len(runs))
}

func TestBackupOfStoppedServersRestoresOntoACluster(t *testing.T) {
	t.Parallel()
	_, cluster := testbed.StartNATSCluster(t)
	config, _, _ := outsideServers(t)
	config, tally := withTally(config)
	b := testbed.Start(t, config)
	runs, finished := parkRuns(b), archivedRun(t, b)
	require.NoError(t, b.Close())
	backup := backupOf(t, config)

	config.NATS, config.Redis = cluster, testbed.StartRedis(t).URL
	require.NoError(t, engine.Restore(t.Context(), config, bytes.NewReader(backup)))
	b = testbed.Start(t, config)
	require.JSONEq(t, `{"n":7}`, string(b.MustGet(finished).Nodes["a"].Output))
	finishParked(t, b, runs)
	tally.requireOnceEach(t, 2*len(runs))
}

func TestMoveFromTheEmbeddedStoreToRedis(t *testing.T) {
	t.Parallel()
	config, tally := withTally(shortMargin(engine.Config{DataDir: t.TempDir()}))
	b := testbed.Start(t, config)
	runs := parkRuns(b)
	awaitTrimmed(t, b)
	require.NoError(t, b.Close())

	moved := config
	moved.Redis = testbed.StartRedis(t).URL
	b = testbed.Start(t, moved)
	finishParked(t, b, runs)
	tally.requireOnceEach(t, 2*len(runs))
	require.NoError(t, b.Close())
	require.Contains(t, startRefused(t, config), "give the same --redis")
	moved.Redis = testbed.StartRedis(t).URL
	require.Contains(t, startRefused(t, moved), "braid restore")
	require.ErrorContains(t, engine.Recover(t.Context(), moved), "nothing to go on from")
}

const childElsewhere = "flow: parent\nnodes: {child: {type: flow, ref: on-ping, with: {n: 1}}}"

func TestRecoverAStoreThatIsAheadOfItsLog(t *testing.T) {
	t.Parallel()
	testbed.BothStores(t, func(t *testing.T, config engine.Config) {
		config, _ = withTally(config)
		b := testbed.Start(t, config)
		flow, runs := b.MustDeploy(onPing), parkRuns(b)
		require.NoError(t, b.Close())
		older := backupOf(t, config)
		powerCut := rememberFolder(t, filepath.Join(config.DataDir, "nats"))
		b = testbed.Start(t, config)
		runs = append(runs, parkRuns(b)...)
		require.NoError(t, b.Emit(t.Context(), "ping", map[string]int{"n": 1}))
		testbed.Eventually(t, "the event has run", func() bool { return countRuns(t, b, flow, wire.Completed) == 1 })
		require.NoError(t, b.Close())
		powerCut()

		require.Contains(t, startRefused(t, config), "braid recover")
		require.NoError(t, engine.Recover(t.Context(), config))
		require.NoError(t, engine.Recover(t.Context(), config), "a repeat is harmless")
		require.ErrorContains(t, engine.Restore(t.Context(), config, bytes.NewReader(older)), "another log")
		b = testbed.Start(t, config)
		finishParked(t, b, runs)
		require.NoError(t, b.Emit(t.Context(), "ping", map[string]int{"n": 2}))
		testbed.Eventually(t, "the event at a reused sequence has run", func() bool { return countRuns(t, b, flow, wire.Completed) == 2 })
	})
}

func TestRecoverRenumbersLettersBetweenPartitions(t *testing.T) {
	t.Parallel()
	config, _, store := outsideServers(t)
	b := testbed.Start(t, config)
	b.MustDeploy(onPing)
	parent := b.MustDeploy(childElsewhere)
	require.NotEqual(t, protocol.FlowPartition(parent), protocol.FlowPartition("on-ping"))
	log, err := b.Link().JetStream.Stream(t.Context(), protocol.DefaultNamespace.LogStream(protocol.FlowPartition(parent)))
	require.NoError(t, err)
	b.MustEnd(b.MustStart(parent, nil), wire.Completed)

	// The parent's partition loses all, in the log and in the store; the child's remembers their letters.
	l := testbed.Start(t, engine.Config{NATS: config.NATS, NoScheduler: true, NoBuiltins: true}).Link()
	require.NoError(t, b.Close())
	require.NoError(t, l.JetStream.DeleteStream(t.Context(), log.CachedInfo().Config.Name))
	redis := store.Client()
	require.NoError(t, redis.Del(t.Context(), redis.Keys(t.Context(), "*:"+strconv.Itoa(protocol.FlowPartition(parent))+"}:*").Val()...).Err())
	require.NoError(t, engine.Recover(t.Context(), config))
	b = testbed.Start(t, config)
	b.MustEnd(b.MustStart(b.MustDeploy(childElsewhere), nil), wire.Completed)
}

func TestLosingNATSAltogetherStopsBraidUntilItIsRecovered(t *testing.T) {
	t.Parallel()
	config, broker, _ := outsideServers(t)
	config, _ = withTally(config)
	b := testbed.Start(t, config)
	runs := parkRuns(b)
	broker.Stop()
	require.NoError(t, os.RemoveAll(broker.Options.StoreDir))
	broker.Start()
	require.ErrorContains(t, <-b.Failed(), "braid recover")
	require.Error(t, b.Close())
	require.Contains(t, startRefused(t, config), "braid recover")
	require.NoError(t, engine.Recover(t.Context(), config))
	finishParked(t, testbed.Start(t, config), runs)
}
