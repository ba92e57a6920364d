package client_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClientsAndWorkersLinkNoCompiler(t *testing.T) {
	t.Parallel()
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, ".", "../../executors/...")
	output, err := list.Output()
	require.NoError(t, err)
	require.Contains(t, string(output), "nats.go", "dependencies are listed")
	compilers := regexp.MustCompile(`\S*(braid/(internal/(compiler|expression|calendar)|scheduler)|expr-lang)\S*`)
	for line := range strings.Lines(string(output)) {
		name, dependencies, _ := strings.Cut(line, " ")
		assert.Empty(t, compilers.FindAllString(dependencies, -1), name)
		assert.NotContains(t, dependencies, "minio-go", name)
		// The file of connections is YAML too.
		if !strings.Contains(line, "executors/connections") {
			assert.NotContains(t, dependencies, "yaml", name)
		}
	}
}
