package client_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

const holdFlow = `{flow: hold, nodes: {a: {type: wait, with: {signal: go}}}}`

func errorOf[T any](_ T, err error) error { return err }

func TestAKeyedContextServesOneCall(t *testing.T) {
	b := start(t)
	flow := b.MustDeploy(holdFlow)
	one, other := b.MustStart(flow, nil), b.MustStart(flow, nil)
	const twoFlows = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL">
		<process id="p" isExecutable="true"><startEvent id="s"/></process>
		<process id="q" isExecutable="true"><startEvent id="t"/></process></definitions>`
	type ctx = context.Context
	calls := map[string]func(ctx) error{
		"start":         func(c ctx) error { return errorOf(b.Start(c, client.Start{Flow: flow, Input: map[string]int{"n": 1}})) },
		"another input": func(c ctx) error { return errorOf(b.Start(c, client.Start{Flow: flow, Input: map[string]int{"n": 2}})) },
		"emit":          func(c ctx) error { return b.Emit(c, "e", 1) },
		"another event": func(c ctx) error { return b.Emit(c, "f", 1) },
		"other data":    func(c ctx) error { return b.Emit(c, "e", 2) },
		"pause":         func(c ctx) error { return b.Pause(c, one) },
		"another run":   func(c ctx) error { return b.Pause(c, other) },
		"another actor": func(c ctx) error { return b.Pause(client.WithActor(c, wire.Actor{Name: "someone"}), one) },
		"deploy":        func(c ctx) error { return errorOf(b.Deploy(c, []byte(twoFlows))) },
		"another file":  func(c ctx) error { return errorOf(b.Deploy(c, []byte(holdFlow))) },
		"enable":        func(c ctx) error { return errorOf(b.Enable(c, flow)) },
		"draft":         func(c ctx) error { return errorOf(b.SaveDraft(c, wire.Draft{Flow: flow, Text: "a"})) },
		"dead letters":  func(c ctx) error { return errorOf(b.RetryDeadLetters(c, "", "")) },
	}
	for name, call := range calls {
		keyed := client.WithIdempotencyKey(t.Context(), name)
		require.NoError(t, errorOf(b.Get(keyed, one)), "a read does not take the key")
		require.NoError(t, call(keyed), name)
		for second, call := range calls {
			derived, cancel := context.WithCancel(keyed)
			if second == name {
				require.NoError(t, call(derived), name)
			} else {
				require.ErrorIs(t, call(derived), wire.KeyReused, "%s after %s", second, name)
			}
			cancel()
		}
		require.NoError(t, errorOf(b.Get(keyed, one)))
	}
	runs, _, err := b.Runs(t.Context(), wire.RunFilter{Flow: flow})
	require.NoError(t, err)
	require.Len(t, runs, 4, "each keyed start made one run")
}

func TestARefusedReuseChangesNothingAndNamesTheFirstCall(t *testing.T) {
	b := start(t)
	run := b.MustStart(b.MustDeploy(holdFlow), nil)
	keyed := client.WithIdempotencyKey(t.Context(), "k")
	require.NoError(t, b.Pause(keyed, run))
	require.ErrorContains(t, b.Resume(keyed, run), `key "k" was already used for a different call (pause "`+run+`")`)
	require.Equal(t, wire.Paused, b.MustGet(run).Status)
	require.NoError(t, b.Resume(client.WithIdempotencyKey(keyed, ""), run))
	require.Equal(t, wire.Running, b.MustGet(run).Status)
}

func TestAnIdempotencyKeyCountsForOneActorAndSubject(t *testing.T) {
	b := start(t)
	flow := b.MustDeploy(holdFlow)
	one, other := b.MustStart(flow, nil), b.MustStart(flow, nil)
	keyed := func() context.Context { return client.WithIdempotencyKey(t.Context(), "k") }
	require.NoError(t, b.Pause(keyed(), one))
	require.NoError(t, b.Resume(keyed(), one))
	require.NoError(t, b.Pause(keyed(), one))
	require.NoError(t, b.Pause(keyed(), other))
	require.Equal(t, []wire.Status{wire.Running, wire.Paused}, []wire.Status{b.MustGet(one).Status, b.MustGet(other).Status})
	require.NoError(t, b.Pause(client.WithActor(keyed(), wire.Actor{Name: "someone"}), one))
	require.Equal(t, wire.Paused, b.MustGet(one).Status)
}
