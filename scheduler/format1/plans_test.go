package format1

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/compiler"
)

var pin = flag.Bool("pin", false, "write the digests of the plans anew; do so only if each still runs as it did")

const pinned = "testdata/plans.txt"

func digest(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

// Stored runs refer to nodes by number, so a file of format 1 must always give the same plan.
// Each line pins one: the digests of a public file, of a flow's id in it, and of that flow's plan.
func TestFilesOfFormat1KeepTheirPlans(t *testing.T) {
	root, isSet := os.LookupEnv("BRAID_CORPUS")
	if !isSet {
		t.Skip("set BRAID_CORPUS to the folder of public test files")
	}
	var lines []string
	require.NoError(t, filepath.WalkDir(filepath.Join(root, "bpmn"), func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		source, err := os.ReadFile(path)
		flows, _ := compiler.Flows(source) // a file that is refused has no line
		for _, flow := range flows {
			lines = append(lines, digest(source)+" "+digest([]byte(flow.ID))+" "+digest(planOf(t, flow.ID, source)))
		}
		return err
	}))
	if *pin {
		slices.Sort(lines)
		require.NoError(t, os.WriteFile(pinned, []byte(strings.Join(slices.Compact(lines), "\n")+"\n"), 0o644))
	}
	want, err := os.ReadFile(pinned)
	require.NoError(t, err)
	require.Subset(t, lines, strings.Split(strings.TrimSpace(string(want)), "\n"))
}

func planOf(t *testing.T, id string, source []byte) []byte {
	encoded, err := compile(id, source)
	require.NoError(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(encoded))
	require.NoError(t, err)
	document, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	return document
}
