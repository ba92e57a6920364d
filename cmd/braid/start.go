package main

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/cmd/braid/internal/remote"
	"github.com/braidflow/braid/runtime/wire"
)

type startBody struct {
	Input   wire.JSON `json:"input,omitempty"`
	Key     string    `json:"key,omitempty"`
	Version int       `json:"version,omitempty"`
	User    string    `json:"user,omitempty"`
}

func (a *app) startCommand() *cobra.Command {
	var body startBody
	var input string
	var wait bool
	cmd := a.action("start FLOW", "Start a run, and print its id", func(s *session, args []string) (err error) {
		if body.Input, err = readJSON("--input", input); err != nil {
			return err
		}
		request := remote.Post(body, "flows", args[0], "runs")
		if !wait {
			return call(s, request, func(run *wire.Run) { s.out.Text(run.ID) })
		}
		var run wire.Run
		if _, err := s.Do(s.ctx, request, &run); err != nil {
			return err
		}
		return s.await(run.ID)
	})
	inputFlag(cmd, &input)
	cmd.Flags().StringVar(&body.Key, "key", "", "the business key: a flow starts once for each")
	cmd.Flags().IntVar(&body.Version, "version", 0, "the version to run (default: the live one)")
	userFlag(cmd, &body.User)
	waitFlag(cmd, &wait)
	return cmd
}

func inputFlag(cmd *cobra.Command, input *string) {
	cmd.Flags().StringVar(input, "input", "", "the run's input: `JSON`, @FILE or -")
}

func waitFlag(cmd *cobra.Command, wait *bool) {
	cmd.Flags().BoolVar(wait, "wait", false, "wait for the run to end and show it; exit 0 only if it completed")
}

// await shows a run once it has ended. It outlasts a restart of the server, as the run does.
func (s *session) await(id string) error {
	const first, later = "2s", "20s"
	for wait, told := first, false; ; wait = later {
		var run wire.Run
		raw, err := s.Do(s.ctx, remote.Get(url.Values{"wait": {wait}}, "runs", id), &run)
		switch {
		case remote.Temporary(err):
			if !told {
				s.notes.Linef("still waiting for run %s: %v", id, err)
			}
			told = true
			pause(s.ctx, time.Second)
		case err != nil:
			return fmt.Errorf("stopped waiting for run %s: %w", id, err)
		case !run.Status.Ended():
			if wait == first {
				s.notes.Linef("waiting for the run to end; `braid explain %s` says what it waits for", id)
			}
		case s.asJSON:
			s.out.JSON(raw)
			return unlessCompleted(&run)
		default:
			s.showRun(&run)
			return unlessCompleted(&run)
		}
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

func unlessCompleted(run *wire.Run) error {
	if run.Status == wire.Completed {
		return nil
	}
	return fmt.Errorf("the run ended as %s", join(": ", string(run.Status), run.Error))
}

// withData is a POST whose body is an optional JSON argument.
func withData(argument string, path ...string) (remote.Request, error) {
	data, err := readJSON("the data", argument)
	return remote.Post([]byte(data), path...), err
}

func (a *app) emitCommand() *cobra.Command {
	const short = "Publish an event, which starts flows and wakes waits"
	return a.action("emit EVENT [JSON]", short, func(s *session, args []string) error {
		request, err := withData(optional(args, 1), "events", args[0])
		if err != nil {
			return err
		}
		return call(s, request, func(*struct{}) { s.out.Linef("event %s is stored", args[0]) })
	})
}

func (a *app) signalCommand() *cobra.Command {
	return a.sendCommand("signal RUN NAME [JSON]", "Send a signal to a run", "signals")
}

func (a *app) transitionCommand() *cobra.Command {
	return a.sendCommand("transition RUN TRIGGER [JSON]", "Move a state machine", "transitions")
}

func (a *app) sendCommand(usage, short, route string) *cobra.Command {
	var user string
	cmd := a.action(usage, short, func(s *session, args []string) error {
		request, err := withData(optional(args, 2), "runs", args[0], route, args[1])
		if err != nil {
			return err
		}
		request.Query = url.Values{"user": {user}}
		return s.act(request)
	})
	userFlag(cmd, &user)
	return cmd
}
