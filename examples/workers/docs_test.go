package workers_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// blocks returns a page's fenced blocks of a language that begin with a text.
func blocks(t *testing.T, page, language, beginning string) (found [][]byte) {
	text, err := os.ReadFile("../../docs/" + page)
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n("+beginning+".*?)```").FindAllSubmatch(text, -1) {
		found = append(found, match[1])
	}
	require.NotEmpty(t, found)
	return found
}

func save(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestTheProtocolsExamplesAreRealMessages(t *testing.T) {
	for _, example := range blocks(t, "protocol.md", "json", "") {
		kinds := []any{&protocol.Entry{}, &protocol.Reply{}, &protocol.Query{}, &wire.Member{}, &wire.Lifecycle{}, &[]protocol.ReadyTask{}}
		require.True(t, slices.ContainsFunc(kinds, func(message any) bool {
			decoder := json.NewDecoder(bytes.NewReader(example))
			decoder.DisallowUnknownFields()
			return decoder.Decode(message) == nil
		}), "%s", example)
	}
}

func TestTheDocumentedConnectionsLoad(t *testing.T) {
	for _, name := range []string{"CRM", "KAFKA", "RABBIT", "EDGE"} {
		t.Setenv("BRAID_SECRET_"+name, "correct-horse")
	}
	file, err := connections.Load(save(t, "connections.yaml", blocks(t, "connections.md", "yaml", "connections:")[0]))
	require.NoError(t, err)
	require.Len(t, file.Sources, 3)
	require.NotNil(t, file.Connections["bus"].TLSConfig)
}

func TestTheDocumentedGoWorkerRunsItsFlow(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, engine.Config{})
	source := bytes.Replace(blocks(t, "executors.md", "go", "package main")[0], []byte("nats://127.0.0.1:4222"), []byte(b.NATSURL), 1)
	require.Contains(t, string(source), b.NATSURL)
	program := filepath.Join(t.TempDir(), "worker")
	output, err := exec.Command("go", "build", "-o", program, save(t, "main.go", source)).CombinedOutput()
	require.NoError(t, err, "%s", output)
	worker := exec.CommandContext(t.Context(), program)
	require.NoError(t, worker.Start())
	t.Cleanup(func() { _ = worker.Wait() })
	flow := b.MustDeploy(string(blocks(t, "executors.md", "yaml", "flow: price")[0]))
	require.Equal(t, "750", string(b.MustEnd(b.MustStart(flow, object{"quantity": "3"}), wire.Completed).Output))
}
