package scheduler_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/flowtest"
)

var rewrite = flag.Bool("rewrite", false, "write what the commands print into the transcripts")

// A transcript is scenes, each on a new engine. A scene begins with "== NAME"; "$ " begins a command,
// whose body is the indented lines after it; and "> " begins a line of what the command printed.
//
// Each scene is played again with a restart before every entry, and must print the same.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			file, err := os.ReadFile(path)
			require.NoError(t, err)
			scenes := strings.Split(strings.TrimSpace(string(file)), "\n\n")
			for i, scene := range scenes {
				name, _, _ := strings.Cut(strings.TrimPrefix(scene, "== "), "\n")
				t.Run(name, func(t *testing.T) {
					if scenes[i] = playScene(t, scene, flowtest.Config{}); !*rewrite {
						require.Equal(t, scene, scenes[i])
					}
					require.Equal(t, scenes[i], playScene(t, scene, flowtest.Config{Forgetful: true}), "with restarts")
				})
			}
			if *rewrite {
				require.NoError(t, os.WriteFile(path, []byte(strings.Join(scenes, "\n\n")+"\n"), 0o600))
			}
		})
	}
}

func playScene(t *testing.T, scene string, config flowtest.Config) string {
	s := newStage(t, config)
	var played []string
	for lines := strings.Split(scene, "\n"); len(lines) > 0; {
		end := 1
		for end < len(lines) && strings.HasPrefix(lines[end], "  ") {
			end++
		}
		if !strings.HasPrefix(lines[0], "> ") {
			played = append(played, lines[:end]...)
		}
		if command, ok := strings.CutPrefix(lines[0], "$ "); ok {
			for _, line := range s.perform(command, strings.Join(lines[1:end], "\n")) {
				played = append(played, "> "+line)
			}
		}
		lines = lines[end:]
	}
	return strings.Join(played, "\n")
}
