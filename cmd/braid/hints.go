package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// hint says, once each, what a throwaway engine's runs wait for that only the user can supply.
func (r *rehearsal) hint(ctx context.Context) error {
	// Child runs count too, and every run here is the user's.
	runs, _, err := r.engine.Runs(ctx, wire.RunFilter{Status: wire.Running, Page: wire.Page{Limit: 20}})
	if err != nil {
		return err
	}
	for _, run := range runs {
		explanation, err := r.engine.Explain(ctx, run.ID)
		if err != nil {
			return err
		}
		for _, node := range slices.Sorted(maps.Keys(explanation.Nodes)) {
			wait := explanation.Nodes[node]
			remedy := r.remedy(run.ID, wait)
			if about := fmt.Sprint(wait.On, remedy); remedy != nil && !r.hinted[about] {
				r.hinted[about] = true
				r.progress.note(append([]string{node + ": " + wait.Message}, remedy...)...)
			}
		}
	}
	return nil
}

func (r *rehearsal) remedy(run string, wait wire.Wait) []string {
	command := func(words ...string) []string {
		return []string{fmt.Sprintf("  braid %s --server %s", strings.Join(words, " "), r.web.url)}
	}
	first := shellWord(cmp.Or(optional(wait.On, 0), "NAME"))
	switch wait.Reason {
	case "no_worker":
		nats := "BRAID_NATS=" + r.natsURL()
		if namespace := r.engine.Link().Namespace; namespace != protocol.DefaultNamespace {
			nats += " BRAID_NAMESPACE=" + string(namespace)
		}
		return []string{
			"  Attach a worker over HTTP with BRAID_SERVER=" + r.web.url,
			"  or over NATS with " + nats,
			"  To try the flow with mocked outputs instead, see `braid test --help`.",
		}
	case "person":
		return append(command("inbox complete", first, "--output JSON"), "  or in the console: "+r.web.url+"/inbox")
	case "signal":
		return command("signal", run, first, "JSON")
	case "event":
		return command("emit", first, "JSON")
	case "transition":
		return command("transition", run, "TRIGGER JSON")
	}
	return nil
}

var plainWord = regexp.MustCompile(`^[\pL\pN_.-]+$`)

// shellWord quotes a name from a flow, since the user is invited to paste it into a shell.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
