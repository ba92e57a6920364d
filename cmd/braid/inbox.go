package main

import (
	"errors"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/cmd/braid/internal/remote"
	"github.com/braidflow/braid/runtime/wire"
)

// A decision is the body of a request that a person makes.
type decision struct {
	User     string    `json:"user,omitempty"`
	Assignee string    `json:"assignee,omitempty"`
	Groups   []string  `json:"groups,omitempty"`
	Output   wire.JSON `json:"output,omitempty"`
	To       string    `json:"to,omitempty"`
}

// personal makes a command that acts in someone's name.
func (a *app) personal(usage, short string, body *decision, run func(s *session, args []string) error) *cobra.Command {
	cmd := a.action(usage, short, run)
	userFlag(cmd, &body.User)
	return cmd
}

func userFlag(cmd *cobra.Command, user *string) {
	cmd.Flags().StringVar(user, "user", "", "who acts, on a server without tokens")
}

func (s *session) decide(item, action, outcome string, body decision) error {
	return call(s, remote.Post(body, "inbox", item, action), func(*struct{}) { s.out.Linef("task %s is %s", item, outcome) })
}

func (a *app) inboxCommand() *cobra.Command {
	simple := func(action, outcome, short string) *cobra.Command {
		var body decision
		return a.personal(action+" TASK", short, &body, func(s *session, args []string) error {
			return s.decide(args[0], action, outcome, body)
		})
	}
	return listing("inbox", "List the tasks that wait for people, or act on one", a.listInbox,
		simple("claim", "claimed", "Take a task, so that no one else works on it"),
		simple("release", "released", "Give a task back to its candidates"),
		a.reassignCommand(),
		a.submitCommand("complete TASK", "Submit a task's form"),
		a.submitCommand("send-back TASK NODE", "Submit a task's form, and send the run back, or on, to another node"),
	)
}

func (a *app) listInbox(usage, short string) *cobra.Command {
	var filter wire.InboxFilter
	var which page
	cmd := a.query(usage, short, func(s *session, _ []string) error {
		query := url.Values{"run": {filter.Run}, "user": {filter.User}, "group": filter.Groups}
		return call(s, remote.Get(which.of(query), "inbox"), func(reply *struct {
			Items []wire.Item
			Next  string
		}) {
			columns := []string{"TASK", "FLOW", "NAME", "ASSIGNEE", "GROUPS", "DUE", "FORM"}
			list(s, "open tasks", reply.Items, reply.Next, columns, func(item wire.Item) []string {
				groups := strings.Join(item.Groups, ",")
				return []string{item.ID, item.Flow, item.Name, item.Assignee, groups, clock(item.Due), describeForm(item.Form)}
			})
		})
	})
	cmd.Flags().StringVar(&filter.Run, "run", "", "only the tasks of this run and its children")
	cmd.Flags().StringVar(&filter.User, "user", "", "only those for this person")
	cmd.Flags().StringSliceVar(&filter.Groups, "group", nil, "only those for this group; repeats")
	which.flags(cmd)
	return cmd
}

func describeForm(form []wire.Field) string {
	fields := make([]string, len(form))
	for i, field := range form {
		fields[i] = join(": ", field.Name, field.Type)
		if field.Required {
			fields[i] += " (required)"
		}
	}
	return strings.Join(fields, ", ")
}

func (a *app) reassignCommand() *cobra.Command {
	var body decision
	const short = "Give a task to another person, or to groups"
	cmd := a.personal("reassign TASK", short, &body, func(s *session, args []string) error {
		if body.Assignee == "" && len(body.Groups) == 0 {
			return errors.New("say who gets the task: --assignee, --group or both")
		}
		return s.decide(args[0], "reassign", "reassigned", body)
	})
	cmd.Flags().StringVar(&body.Assignee, "assignee", "", "the person")
	cmd.Flags().StringSliceVar(&body.Groups, "group", nil, "a candidate group; repeats")
	return cmd
}

func (a *app) submitCommand(usage, short string) *cobra.Command {
	var body decision
	var output string
	cmd := a.personal(usage, short, &body, func(s *session, args []string) (err error) {
		if body.Output, err = readJSON("--output", output); err != nil {
			return err
		}
		body.To = optional(args, 1)
		return s.decide(args[0], "complete", join(", ", "completed", labelled("and the run goes to", body.To)), body)
	})
	cmd.Flags().StringVar(&output, "output", "", "the form's values: `JSON`, @FILE or -")
	return cmd
}

func (a *app) withdrawCommand() *cobra.Command {
	var body decision
	return a.personal("withdraw RUN", "Cancel a run, as the person who started it", &body, func(s *session, args []string) error {
		return s.act(remote.Post(body, "runs", args[0], "withdraw"))
	})
}
