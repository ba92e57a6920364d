package main

import (
	"github.com/spf13/cobra"

	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// completeValues makes a shell offer the values of the flags that have only a few, in a command and those below it.
func completeValues(cmd *cobra.Command) {
	for flag, values := range map[string][]string{
		"status": texts(wire.RunStatuses...), "sync": texts(engine.SyncAlways, engine.SyncInterval), "roles": allRoles,
		"log-level": {"debug", "info", "warn", "error"}, "log-format": {"text", "json"}, "format": {"mermaid", "dot"},
	} {
		// This fails only where the command has no such flag.
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	for _, child := range cmd.Commands() {
		completeValues(child)
	}
}

func texts[T ~string](values ...T) (all []string) {
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}
