package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// smallDisk runs the test again in a process with its own mounts, and there returns a folder on a disk of 256 MiB.
func smallDisk(t *testing.T) (dir string, inside bool) {
	const variable = "BRAID_TEST_SMALL_DISK"
	if dir = os.Getenv(variable); dir != "" {
		require.NoError(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=256m"))
		return dir, true
	}
	again := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), variable+"="+t.TempDir()), t.Output(), t.Output()
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := again.Start(); err != nil {
		t.Skip("a disk that can be filled needs user namespaces, which this system denies: ", err)
	}
	require.NoError(t, again.Wait())
	return "", false
}

// fillDisk writes until no more than so many bytes are free.
func fillDisk(t *testing.T, ballast *os.File, free int64) {
	for disk, block := (syscall.Statfs_t{}), make([]byte, 1<<20); ; {
		require.NoError(t, syscall.Statfs(ballast.Name(), &disk))
		if int64(disk.Bavail)*disk.Bsize <= free {
			return
		}
		if _, err := ballast.Write(block); err != nil {
			require.ErrorIs(t, err, syscall.ENOSPC)
		}
	}
}

func TestFullDiskRefusesNewWorkAndDropsNothing(t *testing.T) {
	t.Parallel()
	dir, inside := smallDisk(t)
	if !inside {
		return
	}
	config, tally := withTally(engine.Config{DataDir: filepath.Join(dir, "data"), Sync: engine.SyncAlways})
	b := testbed.Start(t, config)
	flow, runs := b.MustDeploy(onPing), parkRuns(b)
	start := func() error {
		_, err := b.Start(t.Context(), client.Start{Flow: flow, Input: map[string]int{"n": 1}})
		return err
	}
	ballast, err := os.OpenFile(filepath.Join(dir, "ballast"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	require.NoError(t, err)
	defer ballast.Close()

	// Nearly full, open runs still finish.
	fillDisk(t, ballast, 32<<20)
	testbed.Eventually(t, "starts are refused", func() bool { return start() != nil })
	require.ErrorIs(t, start(), wire.Unavailable)
	require.ErrorContains(t, start(), "disk")
	finishParked(t, b, runs[:4])

	// Quite full, the log fails in mid-write. Signals of another name take room, and change nothing.
	fillDisk(t, ballast, 0)
	n, _ := protocol.RunPartition(runs[4])
	entry, err := protocol.Marshal(&protocol.Entry{Command: &protocol.Command{Command: wire.Command{Action: wire.Signal, Run: runs[4], Name: "other"}}})
	require.NoError(t, err)
	testbed.Eventually(t, "the log takes nothing", func() bool {
		_, err := (*transport.Link)(b.Link()).Store(t.Context(), protocol.DefaultNamespace.Log(n), append(entry, strings.Repeat(" ", 64<<10)...))
		return err != nil
	})
	require.ErrorIs(t, start(), wire.Unavailable)

	require.NoError(t, ballast.Truncate(0))
	testbed.Eventually(t, "starts are taken", func() bool { return start() == nil })
	finishParked(t, b, runs[4:6])
	b.Restart()
	finishParked(t, b, runs[6:])
	tally.requireOnceEach(t, 2*len(runs))
}
