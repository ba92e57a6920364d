// Command braid runs the engine, and is a client of it. It holds only flags and printing.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/cmd/braid/internal/terminal"
)

// version is stamped by scripts/release. Other builds take theirs from the module.
var version string

// errReported ends a command that has already printed why it failed.
var errReported = errors.New("reported")

func main() {
	defer runtime.KeepAlive(make([]byte, ballast))
	limitGarbage()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal stops gracefully; a second one kills.
	context.AfterFunc(ctx, stop)
	stdout := terminal.New(os.Stdout)
	stderr := terminal.New(os.Stderr)
	app := &app{out: stdout, notes: stderr}
	if err := errors.Join(app.root().ExecuteContext(ctx), stdout.Err()); err != nil {
		if _, located := errors.AsType[fileFaults](err); located {
			stderr.Text(err.Error())
		} else if !errors.Is(err, errReported) {
			// Cobra indents its suggestions with a tab, which would be shown as an escape.
			stderr.Text("braid: " + strings.ReplaceAll(err.Error(), "\n\t", "\n  "))
		}
		os.Exit(1)
	}
}

// An app is where commands print: results to out, and what is only for people to notes.
type app struct {
	out, notes *terminal.Printer
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "braid",
		Short: "Braid runs flows of tasks, events and approvals, and loses none of them",
		Long: `Braid runs flows of tasks, events and approvals, and loses none of them.

Begin with "braid init". Every flag is also read from the environment: --nats-listen from BRAID_NATS_LISTEN.
Where a command takes JSON, @FILE reads it from a file and - from standard input.`,
		Version:           buildVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: readEnvironment,
	}
	root.SetVersionTemplate("braid {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	// Unless the root knows that --json takes no value, it takes the command in "braid --json runs" for one.
	jsonFlag(root, new(bool))
	root.Flags().Lookup("json").Hidden = true
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Write flows, with no server:",
		a.initCommand(), a.validateCommand(), a.runCommand(), a.testCommand(), a.graphCommand(), a.schemaCommand())
	group("Operate a server:",
		a.serveCommand(), a.statusCommand(), a.backupCommand(), a.restoreCommand(), a.recoverCommand(), a.benchCommand())
	group("Manage flows:",
		a.deployCommand(), a.flowsCommand(), a.rollbackCommand(), a.disableCommand(), a.enableCommand())
	group("Start and control runs:",
		a.startCommand(), a.emitCommand(), a.signalCommand(), a.transitionCommand(), a.inboxCommand(), a.withdrawCommand())
	group("Look at runs:",
		a.runsCommand(), a.showCommand(), a.historyCommand(), a.explainCommand(),
		a.deadLettersCommand(), a.refusedEventsCommand())
	group("Move files:", a.uploadCommand(), a.downloadCommand())
	group("Repair runs:", a.repairCommands()...)
	root.AddCommand(newCommand("version", "Print the version", func(*cobra.Command, []string) error {
		a.out.Linef("braid %s", root.Version)
		return nil
	}))
	completeValues(root)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
