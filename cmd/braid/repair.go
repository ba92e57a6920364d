package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/cmd/braid/internal/remote"
	"github.com/braidflow/braid/runtime/wire"
)

func (a *app) repairCommands() []*cobra.Command {
	onRun := func(action, short string) *cobra.Command {
		return a.action(action+" RUN", short, func(s *session, args []string) error {
			return s.act(remote.Post(nil, "runs", args[0], action))
		})
	}
	onNode := func(action, short string) *cobra.Command {
		return a.action(action+" RUN NODE", short, func(s *session, args []string) error {
			return s.act(remote.Post(nil, "runs", args[0], "nodes", args[1], action))
		})
	}
	return []*cobra.Command{
		onRun("pause", "Let a run begin no new node"),
		onRun("resume", "End a pause"),
		onRun("cancel", "Stop a run and its children, and undo what can be undone"),
		onRun("retry", "Give a run's failed nodes new attempts"),
		a.skipCommand(),
		onNode("rerun", "Run a node again, and all that follows it"),
		onNode("fire", "End a node's sleep or timer now"),
		a.migrateCommand(),
	}
}

func (a *app) skipCommand() *cobra.Command {
	var output string
	const short = "End a node without running it, and let its successors go on"
	cmd := a.action("skip RUN NODE", short, func(s *session, args []string) error {
		data, err := readJSON("--output", output)
		if err != nil {
			return err
		}
		return s.act(remote.Post(map[string]any{"output": data}, "runs", args[0], "nodes", args[1], "skip"))
	})
	cmd.Flags().StringVar(&output, "output", "", "what its successors see as its output: `JSON`, @FILE or -")
	return cmd
}

func (a *app) migrateCommand() *cobra.Command {
	var body struct {
		Version int               `json:"version,omitempty"`
		Mapping map[string]string `json:"mapping,omitempty"`
		DryRun  bool              `json:"dry_run,omitempty"`
	}
	const short = "Move an open or failed run to another version of its flow"
	cmd := a.action("migrate RUN", short, func(s *session, args []string) error {
		request := remote.Post(body, "runs", args[0], "migrate")
		if body.DryRun {
			return call(s, request, s.showPlan)
		}
		return call(s, request, func(run *wire.Run) {
			s.out.Linef("run %s is %s, on version %d", run.ID, run.Status, run.Version)
		})
	})
	cmd.Flags().IntVar(&body.Version, "version", 0, "the version to move to (default: the live one)")
	cmd.Flags().StringToStringVar(&body.Mapping, "map", nil, "a node that was renamed, as `OLD=NEW`; repeats")
	cmd.Flags().BoolVar(&body.DryRun, "dry-run", false, "say what would happen to each node, and change nothing")
	return cmd
}

func (a *app) showPlan(plan *wire.MigrationPlan) {
	a.out.Linef("from version %d to version %d; nothing was changed", plan.From, plan.To)
	var rows [][]string
	for _, old := range slices.Sorted(maps.Keys(plan.Kept)) {
		if renamed := plan.Kept[old]; renamed != old {
			old += " → " + renamed
		}
		rows = append(rows, []string{"kept", old})
	}
	for _, id := range plan.Dropped {
		rows = append(rows, []string{"dropped", id})
	}
	for _, id := range plan.Added {
		rows = append(rows, []string{"added", id})
	}
	a.out.Table(rows)
}
