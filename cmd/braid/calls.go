package main

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/cmd/braid/internal/remote"
	"github.com/braidflow/braid/runtime/wire"
)

// A session is one command's use of the HTTP API.
type session struct {
	*app
	*remote.Client
	ctx    context.Context
	asJSON bool
}

func jsonFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print JSON, for scripts")
}

// query makes a command that reads from the API.
func (a *app) query(usage, short string, run func(s *session, args []string) error) *cobra.Command {
	config := remote.Config{}
	s := &session{app: a}
	cmd := newCommand(usage, short, func(cmd *cobra.Command, args []string) (err error) {
		if key := cmd.Flags().Lookup("idempotency-key"); key != nil {
			config.IdempotencyKey = key.Value.String()
		}
		if s.Client, err = remote.New(config); err != nil {
			return err
		}
		s.ctx = cmd.Context()
		return run(s, args)
	})
	flags := cmd.Flags()
	flags.StringVar(&config.Server, "server", "http://"+defaultListen, "the `URL` of the server")
	flags.StringVar(&config.Token, "token", "", "the access token, if the server wants one")
	flags.StringVar(&config.CA, "tls-ca", "", "a PEM `file` of the authorities that may sign the server's certificate")
	durationFlag(flags, &config.Timeout, "request-timeout", time.Minute, "how long to wait for each reply")
	jsonFlag(cmd, &s.asJSON)
	return cmd
}

// action makes a command that changes one thing through the API.
func (a *app) action(usage, short string, run func(s *session, args []string) error) *cobra.Command {
	cmd := a.query(usage, short, run)
	cmd.Flags().String("idempotency-key", "", "makes a repeat of this command harmless")
	return cmd
}

// call prints the reply to a request: as it came for --json, and otherwise through show.
func call[Reply any](s *session, request remote.Request, show func(*Reply)) error {
	var reply Reply
	raw, err := s.Do(s.ctx, request, &reply)
	switch {
	case err != nil:
		return err
	case s.asJSON:
		s.out.JSON(raw)
	default:
		show(&reply)
	}
	return nil
}

// act sends a request whose reply is a run.
func (s *session) act(request remote.Request) error {
	return call(s, request, func(run *wire.Run) {
		if run.State != "" {
			s.out.Linef("run %s is %s, in the state %s", run.ID, run.Status, run.State)
		} else {
			s.out.Linef("run %s is %s", run.ID, run.Status)
		}
	})
}

// A page selects part of a list.
type page wire.Page

func (p *page) flags(cmd *cobra.Command) {
	cmd.Flags().IntVar(&p.Limit, "limit", wire.DefaultLimit, "the most to list")
	cmd.Flags().StringVar(&p.Cursor, "cursor", "", "go on from where an earlier list ended")
}

func (p *page) of(filter url.Values) url.Values {
	filter.Set("limit", strconv.Itoa(p.Limit))
	filter.Set("cursor", p.Cursor)
	return filter
}

// list prints one page as a table.
func list[Element any](s *session, what string, elements []Element, next string, header []string, row func(Element) []string) {
	if len(elements) == 0 {
		s.notes.Linef("no %s", what)
	} else {
		rows := [][]string{header}
		for _, element := range elements {
			rows = append(rows, row(element))
		}
		s.out.Table(rows)
	}
	if next != "" {
		s.notes.Linef("for more, add --cursor %s", next)
	}
}
