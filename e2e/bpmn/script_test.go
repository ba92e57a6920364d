// Package bpmn_test runs BPMN models on a real engine.
package bpmn_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// A story is a model, and a script of what is done to a run of it and what must then hold.
//
// The model is BPMN, with shorthand for the lines that have no XML: "a > b > c" is flows, and
// "a > b if x" gives the first a condition. It declares the ids that nothing else does by their first
// letters: start, end, xor, and, or, task, and any other as a user task. SELF stands for the flow's id.
type story struct{ name, model, called, next, input, script string }

// funcs answers every func, by its name.
func funcs(_ context.Context, task *executors.Task) (any, error) {
	switch task.Ref {
	case "echo":
		return task.With, nil
	case "late":
		return nil, executors.BusinessError("LATE", errors.New("the parcel is late"))
	case "breaksOnce":
		if task.Attempt == 1 {
			return nil, executors.Permanent(errors.New("it broke"))
		}
		return nil, nil
	}
	return map[string]any{"ran": task.Type + " " + task.Ref, "with": task.With}, nil
}

func start(t *testing.T, config engine.Config) *testbed.Braid {
	config.Executors = map[string]executors.Executor{"func": executors.Func(funcs), "billing": executors.Func(funcs)}
	return testbed.Start(t, config)
}

// A play is one run that follows a script.
type play struct {
	b         *testbed.Braid
	flow, run string
	story     story
	lines     []string
}

func (p *play) deploy(t *testing.T, id, model string) {
	_, err := p.b.Deploy(t.Context(), []byte(strings.ReplaceAll(document(id, model), "SELF", p.flow)))
	require.NoError(t, err)
}

func begin(t *testing.T, b *testbed.Braid, s story) *play {
	p := &play{b: b, story: s, flow: regexp.MustCompile(`\W`).ReplaceAllString(s.name, "-")}
	p.lines = strings.FieldsFunc(s.script, func(r rune) bool { return r == ';' || r == '\n' })
	if s.called != "" {
		p.deploy(t, p.flow+".called", s.called)
	}
	p.deploy(t, p.flow, s.model)
	p.run = b.MustStart(p.flow, data(s.input))
	return p
}

func data(text string) any {
	if text == "" {
		return nil
	}
	return json.RawMessage(text)
}

func (p *play) inbox(t *testing.T) []wire.Item {
	items, _, err := p.b.Inbox(t.Context(), wire.InboxFilter{Run: p.run, Page: wire.Page{Limit: wire.MaxLimit}})
	require.NoError(t, err)
	return items
}

// is matches a task with "node" or "node@assignee".
func is(item wire.Item, name string) bool {
	return name == item.Node || name == item.Node+"@"+item.Assignee
}

func (p *play) item(t *testing.T, name string) (id string) {
	testbed.Eventually(t, name+" is open", func() bool {
		items := p.inbox(t)
		at := slices.IndexFunc(items, func(item wire.Item) bool { return is(item, name) })
		if at >= 0 {
			id = items[at].ID
		}
		return at >= 0
	})
	return id
}

func (p *play) awaitOpen(t *testing.T, names []string) {
	var items []wire.Item
	defer func() {
		if t.Failed() {
			t.Logf("open: %+v\nrun: %s", items, p.b.MustGet(p.run).Error)
		}
	}()
	testbed.Eventually(t, fmt.Sprint("the open tasks are ", names), func() bool {
		items = p.inbox(t)
		slices.SortFunc(items, func(a, b wire.Item) int { return strings.Compare(a.Node+" "+a.Assignee, b.Node+" "+b.Assignee) })
		return slices.EqualFunc(items, names, is)
	})
}

// follow does one line of a script. One that ends in "! text" must be refused with that text.
func (p *play) follow(t *testing.T, line string) {
	t.Log(line)
	line, refusal, _ := strings.Cut(line, " ! ")
	verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	name, argument, _ := strings.Cut(rest, " ")
	b, ctx := p.b, t.Context()
	var err error
	switch verb {
	case "open":
		p.awaitOpen(t, strings.Fields(rest))
	case "node":
		b.AwaitNode(p.run, name, wire.Status(argument))
	case "running":
		require.Equal(t, wire.Running, b.MustGet(p.run).Status)
	case "completed", "failed", "cancelled":
		require.Contains(t, b.MustEnd(p.run, wire.Status(verb)).Error, rest)
		if verb != "failed" {
			p.awaitOpen(t, nil)
		}
	case "vars":
		require.JSONEq(t, rest, string(b.MustGet(p.run).Variables))
	case "do":
		err = b.CompleteItem(ctx, p.item(t, name), data(argument))
	case "send":
		err = b.SendItem(ctx, p.item(t, name), argument, nil)
	case "clerk-sends":
		err = b.SendItem(client.WithActor(ctx, wire.Actor{Name: "clerk", Verified: true}), p.item(t, name), argument, nil)
	case "signal":
		err = b.Signal(ctx, p.run, strings.ReplaceAll(name, "_", " "), data(argument))
	case "emit":
		err = b.Emit(ctx, strings.ReplaceAll(name, "SELF", p.flow), data(argument))
	case "fire":
		err = b.Fire(ctx, p.run, name)
	case "skip":
		err = b.Skip(ctx, p.run, name, data(argument))
	case "rerun":
		err = b.Rerun(ctx, p.run, name)
	case "retry":
		err = b.Retry(ctx, p.run)
	case "cancel":
		err = b.Cancel(ctx, p.run)
	case "migrate":
		p.deploy(t, p.flow, p.story.next)
		mapping := map[string]string{}
		if name != "" {
			mapping[name] = argument
		}
		err = b.Migrate(ctx, p.run, 0, mapping)
	default:
		t.Fatalf("a script cannot %s", verb)
	}
	if refusal == "" {
		require.NoError(t, err)
	} else {
		require.ErrorContains(t, err, refusal)
	}
}

func allStories() []story {
	return slices.Concat(gatewayStories, eventStories, scopeStories, instanceStories, workStories, compensationStories, repairStories)
}

func tell(t *testing.T, b *testbed.Braid, stories ...story) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			p := begin(t, b, s)
			for _, line := range p.lines {
				p.follow(t, line)
			}
		})
	}
}

func TestStories(t *testing.T) {
	testbed.BothStores(t, func(t *testing.T, config engine.Config) {
		tell(t, start(t, config), allStories()...)
	})
}

// Each story goes two lines on between restarts, so that every kind of state is read back from the store.
func TestStoriesSurviveRestarts(t *testing.T) {
	t.Parallel()
	b := start(t, engine.Config{DataDir: t.TempDir()})
	var plays []*play
	for _, s := range allStories() {
		plays = append(plays, begin(t, b, s))
	}
	for round := 1; len(plays) > 0 && !t.Failed(); round++ {
		for _, p := range plays {
			now := p.lines[:min(len(p.lines), 2)]
			p.lines = p.lines[len(now):]
			t.Run(p.story.name+"/"+strconv.Itoa(round), func(t *testing.T) {
				for _, line := range now {
					p.follow(t, line)
				}
			})
		}
		plays = slices.DeleteFunc(plays, func(p *play) bool { return len(p.lines) == 0 })
		b.Restart()
	}
}
