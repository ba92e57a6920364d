package api_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/api"
)

func manual(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", name))
	require.NoError(t, err)
	return string(text)
}

// firstBlock returns a page's first fenced block in a language.
func firstBlock(text, language string) string {
	_, block, _ := strings.Cut(text, "```"+language+"\n")
	block, _, _ = strings.Cut(block, "```")
	return block
}

func TestTheManualsCommandsWork(t *testing.T) {
	t.Parallel()
	text := manual(t, "http-api.md")
	shell := exec.CommandContext(t.Context(), "sh", "-ec", firstBlock(text, "sh"))
	shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "BRAID="+open(t, api.Config{}).http.URL, "no_proxy=*")
	require.NoError(t, os.WriteFile(filepath.Join(shell.Dir, "thumbnail.yaml"), []byte(firstBlock(text, "yaml")), 0o600))
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), `{"status":"completed","output":"cat-small.png"}`)
}

func TestTheManualHasEveryRoute(t *testing.T) {
	t.Parallel()
	const name = "/*"
	var documented []string
	for _, row := range regexp.MustCompile("`((?:GET|POST|PUT) /v1[^`?]*)[^`]*`((?:, `/[^`]*`)*)").FindAllStringSubmatch(manual(t, "http-api.md"), -1) {
		route := regexp.MustCompile(`/[A-Z]+`).ReplaceAllString(row[1], name)
		documented = append(documented, route)
		// What follows a route, such as `/resume`, replaces as many of its last segments.
		for _, other := range regexp.MustCompile("`(/[^`]*)`").FindAllStringSubmatch(row[2], -1) {
			segments := strings.Split(route, "/")
			ending := regexp.MustCompile(`/[A-Z]+`).ReplaceAllString(other[1], name)
			documented = append(documented, strings.Join(segments[:len(segments)-strings.Count(ending, "/")], "/")+ending)
		}
	}
	for _, route := range open(t, api.Config{}).routes() {
		require.Contains(t, documented, placeholder.ReplaceAllString(route, "*"))
	}
}

func TestTheManualsTokensFileLoads(t *testing.T) {
	for _, name := range []string{"CI_TOKEN", "ON_CALL_TOKEN", "REPOSITORY_HOOK"} {
		t.Setenv(name, name+tokenSuffix)
	}
	access, err := loadAccess(t, firstBlock(manual(t, "access.md"), "yaml"))
	require.NoError(t, err)
	require.Len(t, access.Tokens, 3)
	require.Len(t, access.Webhooks, 1)
}
