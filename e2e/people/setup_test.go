// Package people_test runs human tasks and state machines on a real engine.
package people_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

type object = map[string]any

// An office is an engine with flows deployed, and ways to act on it as people.
type office struct {
	*testbed.Braid
	t *testing.T
}

func echo(_ context.Context, task *executors.Task) (any, error) { return task.With, nil }

func open(t *testing.T, config engine.Config, flows ...string) office {
	config.Executors = map[string]executors.Executor{"func": executors.Func(echo)}
	o := office{testbed.Start(t, config), t}
	for _, flow := range flows {
		o.MustDeploy(flow)
	}
	return o
}

func onBothStores(t *testing.T, test func(*testing.T, office), flows ...string) {
	t.Parallel()
	testbed.BothStores(t, func(t *testing.T, config engine.Config) { test(t, open(t, config, flows...)) })
}

// as acts as someone whom a token vouches for.
func (o office) as(name string, groups ...string) context.Context {
	return client.WithActor(o.t.Context(), wire.Actor{Name: name, Groups: groups, Verified: true})
}

func (o office) asOperator(name string) context.Context {
	return client.WithActor(o.t.Context(), wire.Actor{Name: name, Verified: true, Operator: true})
}

func (o office) startAs(name, flow string, input any) string {
	o.t.Helper()
	started, err := o.Start(o.as(name), client.Start{Flow: flow, Input: input})
	require.NoError(o.t, err)
	return started.Run
}

func (o office) inbox(filter wire.InboxFilter) []wire.Item {
	o.t.Helper()
	items, _, err := o.Inbox(o.t.Context(), filter)
	require.NoError(o.t, err)
	return items
}

// awaitItem waits until a run has one open task, at a node.
func (o office) awaitItem(run, node string) wire.Item {
	o.t.Helper()
	var items []wire.Item
	testbed.Eventually(o.t, "only "+node+" is open", func() bool {
		items = o.inbox(wire.InboxFilter{Run: run})
		return len(items) == 1 && items[0].Node == node
	})
	return items[0]
}

// take waits for a task that the test itself works on.
func (o office) take(taskType string) wire.Task {
	o.t.Helper()
	tasks, err := o.Fetch(o.t.Context(), client.Fetch{Type: taskType, Max: 1, Wait: testbed.Patience})
	require.NoError(o.t, err)
	require.Len(o.t, tasks, 1)
	return tasks[0]
}

func words(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// deeds returns the lines of a run's history that have an actor, or one of some types.
func (o office) deeds(run string, types ...string) (lines []string) {
	o.t.Helper()
	history, err := o.History(o.t.Context(), wire.HistoryQuery{Run: run})
	require.NoError(o.t, err)
	for _, h := range history.Events {
		if h.Actor != "" || slices.Contains(types, h.Type) {
			lines = append(lines, words(h.Actor, h.Type, h.Node, h.Detail, string(h.Output)))
		}
	}
	return lines
}

// requireEvents requires the first lifecycle events of a run. A restart may repeat some.
func (o office) requireEvents(run string, want ...string) {
	o.t.Helper()
	consumer, err := o.Link().JetStream.OrderedConsumer(o.t.Context(), o.Link().Namespace.LifecycleStream(), jetstream.OrderedConsumerConfig{})
	require.NoError(o.t, err)
	messages, err := consumer.Messages()
	require.NoError(o.t, err)
	defer messages.Stop()
	var got []string
	seen := map[string]bool{}
	for len(got) < len(want) {
		message, err := messages.Next(jetstream.NextMaxWait(testbed.Patience))
		require.NoError(o.t, err, "after %q", got)
		var event wire.Lifecycle
		require.NoError(o.t, json.Unmarshal(message.Data(), &event))
		if event.ID == run && !seen[string(message.Data())] {
			seen[string(message.Data())] = true
			require.Equal(o.t, "braid.runs."+event.Flow+"."+event.Event, message.Subject())
			got = append(got, words(event.Event, event.Node, event.State))
		}
	}
	require.Equal(o.t, want, got)
}

func requireRefusal(t *testing.T, err error, code wire.Code, text string) {
	t.Helper()
	require.ErrorIs(t, err, code)
	require.ErrorContains(t, err, text)
}
