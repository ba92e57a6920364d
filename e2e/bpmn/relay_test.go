package bpmn_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
)

func callEach(collection string) string {
	return call("call", extensions(`<f:in source="who" target="who"/>`)+each("who", collection, "", "")) + "start > call"
}

func TestCalledProcessesAreReachedThroughTheirCaller(t *testing.T) {
	t.Parallel()
	tell(t, start(t, engine.Config{}), []story{{
		name:   "a timer is fired two calls down",
		model:  call("call", extensions(`<f:in sourceExpression="${2}" target="depth"/>`)) + "start > call",
		called: call("deeper", extensions(`<f:in sourceExpression="${1}" target="depth"/>`)) + catch("t", hour) + "start > xor \n xor > deeper if depth > 1 \n xor > t > a",
		script: "fire t; open a",
	}, {
		name:   "a message that comes early is kept",
		model:  call("call", "") + "start > call",
		called: catch("m", paid) + "start > a > m > b",
		script: "signal Payment_received; signal unknown ! no process that it has called; fire m ! has no node; do a; open b",
	}, {
		name:   "a message reaches one instance and a signal all",
		model:  callEach("${['p', 'q']}"),
		called: catch("m", paid) + catch("s", signal("local")) + assigned("a", "${who}", "") + "start > and > m > a \n and > s > b",
		script: "signal Payment_received; open a@p; signal Payment_received; open a@p a@q; signal local; open a a b b",
	}}...)
}

func TestARepeatedMessageDoesNotReachAnotherInstance(t *testing.T) {
	t.Parallel()
	b := start(t, engine.Config{})
	p := begin(t, b, story{name: "repeated", model: callEach("${['p', 'q']}"), called: catch("m", paid) + assigned("a", "${who}", "") + "start > m > a"})
	ctx := client.WithIdempotencyKey(t.Context(), "payment-1")
	require.NoError(t, b.Signal(ctx, p.run, "m", nil))
	p.follow(t, "do a@p")
	require.NoError(t, b.Signal(ctx, p.run, "m", nil))
	require.Empty(t, p.inbox(t))
}
