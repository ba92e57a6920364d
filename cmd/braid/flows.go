package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/cmd/braid/internal/remote"
	"github.com/braidflow/braid/runtime/wire"
)

func (a *app) deployCommand() *cobra.Command {
	var trial bool
	var base string
	cmd := a.query("deploy FILE...", "Make flow files, or folders of them, live", func(s *session, args []string) error {
		// Nothing is sent unless every file is sound.
		files, err := loadFiles(args...)
		if err == nil && len(files) == 0 {
			err = noFlowFiles(args)
		}
		for i := 0; i < len(files) && err == nil; i++ {
			err = s.deploy(files[i], url.Values{"base": {base}, "trial": {strconv.FormatBool(trial)}})
		}
		return err
	})
	cmd.Flags().BoolVar(&trial, "trial", false, "store the version without making it live; run it with start --version")
	cmd.Flags().StringVar(&base, "base", "", "refuse unless this `version` is the live one; 0 means that none is")
	return cmd
}

func (s *session) deploy(file flowFile, query url.Values) error {
	request := remote.Post(file.source, "flows")
	request.Query = query
	request.ContentType = cmp.Or(mediaType(file.path), "application/yaml")
	err := call(s, request, func(reply *struct{ Flows []wire.Deployed }) {
		for _, deployed := range reply.Flows {
			outcome := "deployed"
			if !deployed.Created {
				outcome = "unchanged"
			}
			s.out.Linef("%s version %d %s", deployed.Flow, deployed.Version, outcome)
		}
	})
	if problem, ok := errors.AsType[*remote.Problem](err); ok && len(problem.Errors) > 0 && problem.Errors[0].Line > 0 {
		return fileFaults{file.path, problem.Errors}
	}
	return err
}

func (a *app) flowsCommand() *cobra.Command {
	var source bool
	var version int
	cmd := a.query("flows [FLOW]", "List the flows, or one flow's versions", func(s *session, args []string) error {
		if len(args) == 0 {
			return call(s, remote.Get(nil, "flows"), s.showFlows)
		}
		return call(s, remote.Get(url.Values{"version": {count(version)}}, "flows", args[0]), func(flow *flowDetails) {
			if source {
				s.out.File(flow.Source)
			} else {
				s.showVersions(flow)
			}
		})
	})
	cmd.Flags().BoolVar(&source, "source", false, "print the flow's file")
	cmd.Flags().IntVar(&version, "version", 0, "the version whose file to print (default: the live one)")
	return cmd
}

func (s *session) showFlows(reply *struct{ Flows []wire.Flow }) {
	list(s, "flows", reply.Flows, "", []string{"FLOW", "VERSION", "STATUS", "NAME"}, func(flow wire.Flow) []string {
		return []string{flow.Flow, count(flow.Version), liveness(flow.Version, flow.Disabled), flow.Name}
	})
}

func liveness(version int, disabled bool) string {
	switch {
	case version == 0:
		return "not live"
	case disabled:
		return "disabled"
	}
	return "live"
}

type flowDetails struct {
	Live     int
	Disabled bool
	Versions []wire.Version
	Source   string
}

func (s *session) showVersions(flow *flowDetails) {
	list(s, "versions", flow.Versions, "", []string{"VERSION", "STATUS", "DEPLOYED", "BY"}, func(version wire.Version) []string {
		var status string
		if version.Version == flow.Live {
			status = liveness(flow.Live, flow.Disabled)
		} else if version.Trial {
			status = "trial"
		}
		return []string{count(version.Version), status, clock(version.Deployed), version.Actor}
	})
}

func (a *app) rollbackCommand() *cobra.Command {
	const short = "Make a stored version live; by default, the one before"
	return a.action("rollback FLOW [VERSION]", short, func(s *session, args []string) error {
		version, err := strconv.Atoi(cmp.Or(optional(args, 1), "0"))
		if err != nil {
			return fmt.Errorf("a version is a number, not %q", args[1])
		}
		return s.switchFlow(remote.Post(map[string]int{"version": version}, "flows", args[0], "rollback"), "live")
	})
}

func (a *app) disableCommand() *cobra.Command {
	return a.action("disable FLOW", "Stop a flow from starting; its open runs go on", func(s *session, args []string) error {
		return s.switchFlow(remote.Post(nil, "flows", args[0], "disable"), "disabled")
	})
}

func (a *app) enableCommand() *cobra.Command {
	return a.action("enable FLOW", "Let a disabled flow start again", func(s *session, args []string) error {
		return s.switchFlow(remote.Post(nil, "flows", args[0], "enable"), "enabled")
	})
}

func (s *session) switchFlow(request remote.Request, outcome string) error {
	return call(s, request, func(flow *wire.Deployed) { s.out.Linef("%s version %d is %s", flow.Flow, flow.Version, outcome) })
}
