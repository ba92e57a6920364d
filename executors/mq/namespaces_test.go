package mq_test

import (
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/executors/mq"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func TestAnEventStaysInItsNamespace(t *testing.T) {
	t.Parallel()
	url := testbed.StartNATS(t).URL
	join := func(config engine.Config) rig {
		config.NATS = url
		r := rig{testbed.Start(t, config), t}
		r.MustDeploy("flow: listener\ntriggers: [{event: x}]\nnodes: {a: {type: set}}")
		return r
	}
	standard := join(engine.Config{})
	dev := join(engine.Config{Namespace: "dev"})
	for _, r := range []rig{dev, join(engine.Config{Throwaway: true})} {
		r.MustEnd(r.start("ref: braid.events.x", nil), wire.Completed)
		testbed.Eventually(t, "the event starts the flow of its own namespace", func() bool {
			runs, _, _ := r.Runs(t.Context(), wire.RunFilter{Flow: "listener"})
			return len(runs) == 1
		})
	}

	alias := mq.NATS(&connections.Connection{URL: url}, "dev")
	defer alias.Close()
	executor := mq.New(dev.Link(), mq.Config{Targets: map[string]mq.Target{"alias": alias}})
	task := &executors.Task{Key: "k", Ref: "braid.events.x", With: wire.JSON(`{"connection":"alias"}`)}
	receipt, err := executor.Execute(t.Context(), task)
	require.NoError(t, err)
	require.Equal(t, jetstream.PubAck{Stream: "dev_events", Sequence: 2}, receipt)

	events, err := standard.Link().JetStream.Stream(t.Context(), "braid_events")
	require.NoError(t, err)
	require.Zero(t, events.CachedInfo().State.LastSeq)

	for _, subject := range []string{"dev.events.x", "dev.log.0"} {
		require.Contains(t, standard.failure("ref: "+subject), "belongs to the namespace dev")
	}
	dev.stream(jetstream.StreamConfig{})
	dev.MustEnd(dev.start("ref: orders.events.x", nil), wire.Completed)
}

func TestABodyFollowsItsType(t *testing.T) {
	t.Parallel()
	r := startRig(t)
	bodies := make(chan string, 1)
	r.listen("take", func(msg *nats.Msg) {
		bodies <- string(msg.Data)
		_ = msg.Respond(nil)
	})
	for with, want := range map[string]string{
		`body: iVBORw==, headers: {Content-Type: image/png}`:                "\x89PNG",
		`body: café, headers: {Content-Type: "text/plain; charset=latin1"}`: "caf\xe9",
	} {
		r.MustEnd(r.start("ref: take, with: {mode: request, "+with+"}", nil), wire.Completed)
		require.Equal(t, want, <-bodies)
	}
}
