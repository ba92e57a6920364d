package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualHasEveryCommandAndEveryFlagOfServe(t *testing.T) {
	page, err := os.ReadFile("../../docs/cli.md")
	require.NoError(t, err)
	mentions := func(code string) {
		assert.True(t, strings.Contains(string(page), "`"+code+"`"), "docs/cli.md lacks `%s`", code)
	}
	var visit func(parent *cobra.Command)
	visit = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			mentions(parent.CommandPath() + " " + cmd.Use)
			visit(cmd)
		}
	}
	visit(new(app).root())
	new(app).serveCommand().Flags().VisitAll(func(flag *pflag.Flag) { mentions("--" + flag.Name) })
}

var (
	codeBlock   = regexp.MustCompile("(?ms)^```.*?^```")
	localLink   = regexp.MustCompile(`\]\(([^:)]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func prose(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	return codeBlock.ReplaceAllString(string(text), "")
}

func anchors(t *testing.T, page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestEveryLinkLeadsSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	manual, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, manual)
	readme := prose(t, "../../README.md")
	for _, page := range manual {
		assert.True(t, strings.Contains(readme, "(docs/"+filepath.Base(page)+")"), "the README lacks %s", page)
	}
	for _, page := range append(manual, "../../README.md", "../../examples/workers/README.md") {
		for _, link := range localLink.FindAllStringSubmatch(prose(t, page), -1) {
			file, anchor, anchored := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, page) && anchored {
				assert.Contains(t, anchors(t, target), anchor, "%s links to %s", page, link[1])
			}
		}
	}
}
