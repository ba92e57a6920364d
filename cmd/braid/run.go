package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func (a *app) runCommand() *cobra.Command {
	config := serverConfig{engine: engine.Config{
		// What it took from an event source would be thrown away with it, and so would the result of a task that it drained.
		NoSources: true, Worker: executors.Config{Drain: time.Millisecond}, Sync: engine.SyncInterval,
	}}
	var input, id string
	var timeout time.Duration
	var asJSON bool
	var logs logging
	const short = "Run one flow on a throwaway engine, and print its output"
	cmd := newCommand("run FILE...", short, func(cmd *cobra.Command, args []string) (err error) {
		if config.engine.Logger, err = logs.logger(); err != nil {
			return err
		}
		data, err := readJSON("--input", input)
		if err != nil {
			return err
		}
		files, flow, err := loadRun(args, id)
		if err != nil {
			return err
		}
		config.engine.Throwaway = config.engine.NATS != ""
		s, err := startServer(cmd.Context(), config, files)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.Close()) }()
		r := &rehearsal{server: s, progress: a.newProgress(), hinted: map[string]bool{}}
		run, err := r.run(cmd.Context(), flow, data, timeout)
		if run != nil && asJSON {
			a.out.JSON(run)
		} else if run != nil && value(run.Output) != "" {
			a.out.IndentedJSON(run.Output)
		}
		return err
	})
	cmd.Long = cmd.Short + `.

Further files, or folders, supply its child flows. Progress goes to standard error.
It exits 0 only if the run completed. While the run waits for a worker, a signal or a person, it says how to supply them.`
	flags := cmd.Flags()
	inputFlag(cmd, &input)
	pickFlag(cmd, &id)
	durationFlag(flags, &timeout, "timeout", 0, "give up after this long (default: never)")
	jsonFlag(cmd, &asJSON)
	workFlags(flags, &config.engine)
	listenFlags(flags, &config, "127.0.0.1:0", "127.0.0.1:0")
	natsFlags(flags, &config.engine)
	logs.flags(flags, "error")
	return cmd
}

// loadRun returns the files to deploy, and the flow of the first that is to be run.
func loadRun(paths []string, id string) ([]flowFile, *plan.Flow, error) {
	if isFolder(paths[0]) {
		return nil, nil, fmt.Errorf("%s is a folder; name the file to run first", paths[0])
	}
	files, err := loadFiles(paths...)
	if err != nil {
		return nil, nil, err
	}
	flow, err := files[0].pick(id)
	return files, flow, err
}

// A rehearsal is one run on a throwaway engine.
type rehearsal struct {
	*server
	progress progress
	hinted   map[string]bool
}

// run returns the run as it was last seen, and an error unless it completed.
func (r *rehearsal) run(ctx context.Context, flow *plan.Flow, input wire.JSON, timeout time.Duration) (*wire.Run, error) {
	// One run was asked for, so a schedule or a user's stream must not start others.
	if slices.ContainsFunc(flow.Triggers, func(t *plan.Trigger) bool { return t.Schedule != nil || t.Stream != "" }) {
		if _, err := r.engine.Disable(ctx, flow.ID); err != nil {
			return nil, err
		}
	}
	started, err := r.engine.Start(ctx, client.Start{Flow: flow.ID, Input: input, Version: 1})
	if err != nil {
		return nil, err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the run did not end within %s", timeout))
		defer cancel()
	}
	run, err := r.follow(ctx, started.Run)
	if ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	}
	return run, err
}

func (r *rehearsal) follow(ctx context.Context, id string) (last *wire.Run, _ error) {
	ended := make(chan struct{})
	go func() {
		_, _ = r.engine.Wait(ctx, id) // it only cuts a pause short; the next Get meets any fault
		close(ended)
	}()
	hints := time.NewTicker(500 * time.Millisecond)
	defer hints.Stop()
	for {
		asked := time.Now()
		run, err := r.engine.Get(ctx, id)
		if err != nil {
			return last, err
		}
		r.progress.show(run)
		last = run
		if run.Status.Ended() {
			return run, unlessCompleted(run)
		}
		select {
		case <-ended:
			ended = nil
		case <-hints.C:
			err = r.hint(ctx)
		case err = <-r.engine.Failed():
		// A large run takes long to read, and watching it must not slow it down.
		case <-time.After(max(100*time.Millisecond, 10*time.Since(asked))):
		}
		if err != nil {
			return last, err
		}
	}
}
