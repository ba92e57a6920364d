package main

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/cmd/braid/internal/remote"
	"github.com/braidflow/braid/runtime/wire"
)

func (a *app) runsCommand() *cobra.Command {
	var flow, status, key string
	var since, until moment
	var which page
	cmd := a.query("runs [FLOW]", "List runs, newest first", func(s *session, args []string) error {
		filter := url.Values{
			"flow":   {cmp.Or(optional(args, 0), flow)},
			"status": {status},
			"key":    {key},
			"since":  {string(since)},
			"until":  {string(until)},
		}
		return call(s, remote.Get(which.of(filter), "runs"), func(reply *struct {
			Runs []wire.Run
			Next string
		}) {
			columns := []string{"RUN", "FLOW", "VERSION", "STATUS", "STARTED", "TOOK", "KEY"}
			list(s, "runs", reply.Runs, reply.Next, columns, func(run wire.Run) []string {
				took := elapsed(run.Created, run.Ended)
				return []string{run.ID, run.Flow, count(run.Version), string(run.Status), clock(run.Created), took, run.Key}
			})
		})
	})
	flags := cmd.Flags()
	flags.StringVar(&flow, "flow", "", "only the runs of this flow")
	flags.StringVar(&status, "status", "", "only those that are queued, running, paused, completed, failed or cancelled")
	flags.StringVar(&key, "key", "", "only those with this business key")
	flags.Var(&since, "since", "only those started since a time, or in the last 2h, 7d and so on")
	flags.Var(&until, "until", "only those started before a time, or more than 2h, 7d and so on ago")
	which.flags(cmd)
	return cmd
}

func (a *app) showCommand() *cobra.Command {
	var wait bool
	cmd := a.query("show RUN", "Show a run and its nodes", func(s *session, args []string) error {
		request := remote.Get(nil, "runs", args[0])
		if !wait {
			return call(s, request, s.showRun)
		}
		// Waiting outlasts an outage, so a wrong address must be found out first.
		if _, err := s.Do(s.ctx, request, new(struct{})); err != nil {
			return err
		}
		return s.await(args[0])
	})
	waitFlag(cmd, &wait)
	return cmd
}

func (a *app) showRun(run *wire.Run) {
	a.out.Table(slices.DeleteFunc([][]string{
		{"Run", run.ID}, {"Flow", run.Flow + " version " + count(run.Version)}, {"Key", run.Key}, {"Status", string(run.Status)},
		{"State", run.State}, {"Triggers", strings.Join(run.Triggers, ", ")}, {"Parent", run.Parent},
		{"Started", join(" ", clock(run.Created), labelled("by", run.Initiator))}, {"Took", elapsed(run.Created, run.Ended)},
		{"Input", value(run.Input)}, {"Variables", value(run.Variables)}, {"Error", run.Error},
	}, func(row []string) bool { return row[1] == "" }))
	rows := [][]string{{"NODE", "STATUS", "ATTEMPTS", "TOOK", "RESULT"}}
	for _, id := range inOrder(run.Nodes) {
		node := run.Nodes[id]
		took := elapsed(node.Queued, node.Ended)
		detail := join("; ", remarks(node), value(node.Output))
		rows = append(rows, []string{id, string(node.Status), count(node.Attempts), took, detail})
	}
	a.out.Text("")
	a.out.Table(rows)
	if value(run.Output) != "" {
		a.out.Text("\nOutput")
		a.out.IndentedJSON(run.Output)
	}
}

func (a *app) historyCommand() *cobra.Command {
	var node string
	cmd := a.query("history RUN", "List all that happened to a run", func(s *session, args []string) error {
		whole := wire.History{Events: []wire.HistoryEvent{}}
		for cursor, more := "", true; more; more = cursor != "" {
			var part wire.History
			request := remote.Get(url.Values{"node": {node}, "cursor": {cursor}}, "runs", args[0], "history")
			if _, err := s.Do(s.ctx, request, &part); err != nil {
				return err
			}
			whole.Events = append(whole.Events, part.Events...)
			cursor = part.Next
		}
		if s.asJSON {
			s.out.JSON(whole)
			return nil
		}
		columns := []string{"TIME", "WHAT", "NODE", "ATTEMPT", "BY", "DETAIL"}
		list(s, "history", whole.Events, "", columns, func(h wire.HistoryEvent) []string {
			at := h.Time.Local().Format("2006-01-02 15:04:05.000")
			input := labelled("input", value(h.Input))
			output := labelled("output", value(h.Output))
			detail := join("; ", h.Detail, labelled("child", h.Child), input, output, h.Error)
			return []string{at, h.Type, itemOf(h.Node, h.Item), count(h.Attempt), cmp.Or(h.Actor, h.Worker), detail}
		})
		return nil
	})
	cmd.Flags().StringVar(&node, "node", "", "only what happened to this node, or to one item, as in each[1]")
	return cmd
}

func (a *app) explainCommand() *cobra.Command {
	const short = "Say what each unfinished node waits for, and where the time went"
	return a.query("explain RUN", short, func(s *session, args []string) error {
		return call(s, remote.Get(nil, "runs", args[0], "explain"), s.showExplanation)
	})
}

func (a *app) showExplanation(e *wire.Explanation) {
	a.out.Linef("run %s is %s", e.Run, e.Status)
	if e.Summary != "" && e.Summary != string(e.Status) {
		a.out.Linef("%s", e.Summary)
	}
	// The nodes that hold the run up come before those that only wait for them.
	var causes, effects [][]string
	for _, id := range slices.Sorted(maps.Keys(e.Nodes)) {
		wait := e.Nodes[id]
		row := []string{id, string(wait.Status), join("; ", wait.Message, labelled("until", clock(wait.Until)))}
		if wait.Status == wire.Pending {
			effects = append(effects, row)
		} else {
			causes = append(causes, row)
		}
	}
	if len(e.Nodes) > 0 {
		a.out.Text("")
		a.out.Table(slices.Concat([][]string{{"NODE", "STATUS", "WHY"}}, causes, effects))
	}
	if len(e.CriticalPath) > 0 {
		a.out.Text("")
		a.out.Linef("Critical path: %s", strings.Join(e.CriticalPath, " → "))
	}
}
