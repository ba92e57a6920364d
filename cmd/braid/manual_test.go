package main

import (
	"os"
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
