package main

import (
	"errors"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/cmd/braid/internal/remote"
	"github.com/braidflow/braid/runtime/wire"
)

// listing makes a command that lists, both by itself and as its subcommand "list".
func listing(name, short string, list func(usage, short string) *cobra.Command, others ...*cobra.Command) *cobra.Command {
	cmd := list(name, short)
	cmd.AddCommand(list("list", "List them; the same as no subcommand"))
	cmd.AddCommand(others...)
	return cmd
}

func (a *app) deadLettersCommand() *cobra.Command {
	const short = "List the nodes that are out of attempts, or retry them in bulk"
	return listing("dead-letters", short, a.listDeadLetters, a.retryDeadLetters())
}

func deadLetterFlags(cmd *cobra.Command, filter *wire.DeadFilter) {
	cmd.Flags().StringVar(&filter.Flow, "flow", "", "only those of this flow")
	cmd.Flags().StringVar(&filter.Node, "node", "", "only those of this node")
}

func (a *app) listDeadLetters(usage, short string) *cobra.Command {
	var filter wire.DeadFilter
	var which page
	cmd := a.query(usage, short, func(s *session, _ []string) error {
		query := which.of(url.Values{"flow": {filter.Flow}, "node": {filter.Node}})
		return call(s, remote.Get(query, "dead-letters"), func(reply *struct {
			Letters []wire.DeadLetter `json:"dead_letters"`
			Next    string
		}) {
			columns := []string{"RUN", "FLOW", "NODE", "ATTEMPTS", "FAILED", "ERROR"}
			list(s, "dead letters", reply.Letters, reply.Next, columns, func(dead wire.DeadLetter) []string {
				node := itemOf(dead.Node, dead.Item)
				return []string{dead.Run, dead.Flow, node, count(dead.Attempts), clock(dead.Failed), dead.Error}
			})
		})
	})
	deadLetterFlags(cmd, &filter)
	which.flags(cmd)
	return cmd
}

func (a *app) retryDeadLetters() *cobra.Command {
	var filter wire.DeadFilter
	var all bool
	cmd := a.action("retry", "Retry the dead letters of a flow or a node, or all of them", func(s *session, _ []string) error {
		if filter.Flow == "" && filter.Node == "" && !all {
			return errors.New("say which dead letters to retry: --flow, --node or --all")
		}
		return call(s, remote.Post(filter, "dead-letters", "retry"), func(reply *struct{ Retried int }) {
			s.out.Linef("retried %d", reply.Retried)
		})
	})
	deadLetterFlags(cmd, &filter)
	cmd.Flags().BoolVar(&all, "all", false, "those of every flow")
	return cmd
}

func (a *app) refusedEventsCommand() *cobra.Command {
	const short = "List the events that flows could not use, newest first, or retry them"
	return listing("refused-events", short, a.listRefusedEvents, a.retryRefusedEvents())
}

func (a *app) retryRefusedEvents() *cobra.Command {
	var flow string
	var ids []string
	cmd := a.action("retry", "Offer refused events to their flow again", func(s *session, _ []string) error {
		choice := map[string]any{"flow": flow, "ids": ids}
		return call(s, remote.Post(choice, "refused-events", "retry"), func(reply *struct{ Count int }) {
			s.out.Linef("offered %d", reply.Count)
		})
	})
	cmd.Flags().StringVar(&flow, "flow", "", "the flow that refused them")
	cmd.Flags().StringSliceVar(&ids, "id", []string{}, "only the one with this id; repeats")
	return cmd
}

func (a *app) listRefusedEvents(usage, short string) *cobra.Command {
	var flow string
	var which page
	cmd := a.query(usage, short, func(s *session, _ []string) error {
		return call(s, remote.Get(which.of(url.Values{"flow": {flow}}), "refused-events"), func(reply *struct {
			Events []wire.Refusal
			Next   string
		}) {
			columns := []string{"ID", "TIME", "EVENT", "FLOW", "REASON", "DATA"}
			list(s, "refused events", reply.Events, reply.Next, columns, func(refusal wire.Refusal) []string {
				return []string{refusal.ID, clock(refusal.Time), refusal.Event, refusal.Flow, refusal.Reason, value(refusal.Data)}
			})
		})
	})
	cmd.Flags().StringVar(&flow, "flow", "", "only those of this flow")
	which.flags(cmd)
	return cmd
}
