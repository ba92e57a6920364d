package calendar_test

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/calendar"
)

// The archive decides when schedules fire, so an old log could replay differently with another one.
// Changing it needs a new version of the scheduler's rules.
func TestTheZoneArchiveIsPinned(t *testing.T) {
	archive, err := os.ReadFile("zoneinfo.zip")
	require.NoError(t, err)
	const pinned = "8f55634d05f8bca1f7bc7c69c5933428c69357e0bdf565e5ba224e3f88ff12e8"
	require.Equal(t, pinned, fmt.Sprintf("%x", sha256.Sum256(archive)), "a new archive needs a new version of the rules")
}

func TestZonesDoNotComeFromTheHost(t *testing.T) {
	// Go reads ZONEINFO and TZ once, so they can be changed only for a new process.
	if os.Getenv("BRAID_TEST_BOGUS_ZONES") == "" {
		folder := bogusZones(t, "Europe/Berlin", "Mars/Olympus")
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "BRAID_TEST_BOGUS_ZONES=1", "ZONEINFO="+folder, "TZ=Asia/Tokyo")
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	noon := time.Date(2027, time.January, 1, 12, 0, 0, 0, time.UTC)
	bogus, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	require.Equal(t, 21, noon.In(bogus).Hour(), "the standard library should read the bogus files")

	for name, hour := range map[string]int{"Europe/Berlin": 13, "": 12} {
		zone, err := calendar.Zone(name)
		require.NoError(t, err)
		require.Equal(t, hour, noon.In(zone).Hour(), name)
	}
	for _, name := range []string{"Mars/Olympus", "Local"} {
		_, err := calendar.Zone(name)
		require.EqualError(t, err, "unknown time zone "+name)
	}
}

// bogusZones returns a folder in which each of the named zones has Tokyo's rules.
func bogusZones(t *testing.T, names ...string) string {
	archive, err := zip.OpenReader("zoneinfo.zip")
	require.NoError(t, err)
	defer archive.Close()
	tokyo, err := fs.ReadFile(archive, "Asia/Tokyo")
	require.NoError(t, err)
	folder := t.TempDir()
	for _, name := range names {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, tokyo, 0o600))
	}
	return folder
}

func TestTheOtherPathsOfAZoneAreKnown(t *testing.T) {
	for name, hours := range map[string]int{
		"right/Asia/Tokyo": 9, "posix/Asia/Tokyo": 9, "Asia//Tokyo": 9, "./Asia/Tokyo": 9, "localtime": 0, "posixrules": -5,
	} {
		zone, err := calendar.Zone(name)
		require.NoError(t, err, name)
		_, offset := time.Date(2030, time.January, 1, 0, 0, 0, 0, zone).Zone()
		require.Equal(t, hours*3600, offset, name)
	}
}
