package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/braidflow/braid/runtime/engine"
)

// maintenance makes a command that works on an installation's log and store, and not through its API.
func maintenance(usage, short string, run func(ctx context.Context, config engine.Config, args []string) error) *cobra.Command {
	var config engine.Config
	var logs logging
	cmd := newCommand(usage, short, func(cmd *cobra.Command, args []string) (err error) {
		if config.Logger, err = logs.logger(); err != nil {
			return err
		}
		return run(cmd.Context(), config, args)
	})
	installationFlags(cmd.Flags(), &config)
	logs.flags(cmd.Flags(), "info")
	return cmd
}

// requireData keeps a mistyped folder from being taken for an empty installation.
func requireData(config engine.Config) error {
	if (config.NATS == "" || config.Redis == "") && !isFolder(config.DataDir) {
		return fmt.Errorf("there is no data folder %s; name it with --data", config.DataDir)
	}
	return nil
}

func (a *app) backupCommand() *cobra.Command {
	const short = "Write an installation's log, store, history and files to a file, or with - to standard output"
	return maintenance("backup FILE", short, func(ctx context.Context, config engine.Config, args []string) error {
		if err := requireData(config); err != nil {
			return err
		}
		backup := func(file *os.File) error { return engine.Backup(ctx, config, file) }
		if args[0] == "-" {
			if term.IsTerminal(int(os.Stdout.Fd())) {
				return errors.New("a backup is not text; name a file, or redirect the output")
			}
			return backup(os.Stdout)
		}
		err := replaceFile(args[0], backup)
		if err == nil {
			a.notes.Linef("wrote %s", args[0])
		}
		return err
	})
}

// replaceFile leaves an earlier file in place until the new one is whole and on disk.
func replaceFile(path string, write func(*os.File) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name one, or use - for standard output", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (a *app) restoreCommand() *cobra.Command {
	const short = "Fill an empty installation from a backup, or with - from standard input"
	return maintenance("restore FILE", short, func(ctx context.Context, config engine.Config, args []string) error {
		file, err := open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		if err = engine.Restore(ctx, config, file); err == nil {
			a.notes.Linef("restored; start `braid serve` with the same settings")
		}
		return err
	})
}

func (a *app) recoverCommand() *cobra.Command {
	const short = "Join a store and a log again after Braid has stopped because they disagree"
	return maintenance("recover", short, func(ctx context.Context, config engine.Config, _ []string) error {
		err := requireData(config)
		if err == nil {
			err = engine.Recover(ctx, config)
		}
		if err == nil {
			a.notes.Linef("recovered; start `braid serve` with the same settings")
		}
		return err
	})
}
