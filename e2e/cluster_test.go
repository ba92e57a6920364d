package e2e

import (
	"fmt"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

const onPing = "flow: on-ping\ntriggers: [{event: ping}]\nnodes: {a: {type: set, with: {n: '${input.n}'}}}"

// apart starts a process with only a worker and a client.
func apart(t *testing.T, config engine.Config) (*testbed.Braid, *callTally) {
	config, tally := withTally(engine.Config{NATS: config.NATS, Namespace: config.Namespace, NoScheduler: true})
	return testbed.Start(t, config), tally
}

func TestRolesApartAndHandoverOnStop(t *testing.T) {
	t.Parallel()
	config, broker, _ := outsideServers(t)
	first := testbed.Start(t, config)
	front, tally := apart(t, config)
	runs := parkRuns(front)
	testbed.Start(t, config)
	awaitShares(t, front, 2)

	presence, err := front.Link().Conn.SubscribeSync("braid.presence")
	require.NoError(t, err)
	require.NoError(t, first.Close())
	// The goodbye is what spares the others the wait for its silence.
	for member := (wire.Member{}); !member.Leaving; {
		msg, err := presence.NextMsg(testbed.Patience)
		require.NoError(t, err)
		require.NoError(t, protocol.Unmarshal(msg.Data, &member))
	}
	finishParked(t, front, runs)
	tally.requireOnceEach(t, 2*len(runs))
	js := broker.JetStream()
	for n := range protocol.Partitions {
		testbed.Eventually(t, "one consumer is left", func() bool { return streamState(t, js, protocol.DefaultNamespace.LogStream(n)).Consumers == 1 })
	}
}

func TestSilentSchedulerIsReplacedAndCannotWriteWhenItWakes(t *testing.T) {
	t.Parallel()
	config, broker, store := outsideServers(t)
	toBroker, toStore := testbed.StartProxy(t, broker.Addr), testbed.StartProxy(t, store.Addr)
	testbed.Start(t, engine.Config{NATS: "nats://" + toBroker.Addr(), Redis: "redis://" + toStore.Addr(), NoBuiltins: true})
	front, tally := apart(t, config)
	runs := parkRuns(front)

	// The signals are applied, and their commits are held on the way to Redis.
	thawStore := toStore.Freeze()
	defer thawStore()
	var signals sync.WaitGroup
	js := broker.JetStream()
	for n, run := range runs {
		before := streamState(t, js, protocol.DefaultNamespace.LogStream(n)).LastSeq
		signals.Go(func() { _ = front.Signal(t.Context(), run, "go", nil) })
		testbed.Eventually(t, "the signal is logged", func() bool { return streamState(t, js, protocol.DefaultNamespace.LogStream(n)).LastSeq > before })
	}
	thawBroker := toBroker.Freeze()
	defer thawBroker()
	testbed.Start(t, config)
	signals.Wait()
	for _, run := range runs {
		front.MustEnd(run, wire.Completed)
	}
	thawStore()
	thawBroker()
	awaitShares(t, front, 2)
	for _, run := range runs {
		require.Equal(t, wire.Completed, front.MustGet(run).Status)
	}
	tally.requireOnceEach(t, 2*len(runs))
}

func TestDeadSchedulersPartitionsAreTakenOver(t *testing.T) {
	t.Parallel()
	config, broker, _ := outsideServers(t)
	wireOfDoomed, doomed := testbed.StartProxy(t, broker.Addr), config
	doomed.NATS = "nats://" + wireOfDoomed.Addr()
	testbed.Start(t, doomed)
	testbed.Start(t, config)
	front, tally := apart(t, config)
	awaitShares(t, front, 2)
	runs := parkRuns(front)
	wireOfDoomed.Close()
	finishParked(t, front, runs)
	tally.requireOnceEach(t, 2*len(runs))
}

func TestSchedulerThatLosesRedisGivesUpItsShare(t *testing.T) {
	t.Parallel()
	config, _, store := outsideServers(t)
	toStore, cutOff := testbed.StartProxy(t, store.Addr), config
	cutOff.Redis = "redis://" + toStore.Addr()
	testbed.Start(t, cutOff)
	testbed.Start(t, config)
	front, _ := apart(t, config)
	awaitShares(t, front, 2)
	runs := parkRuns(front)
	toStore.Close()
	finishParked(t, front, runs)
}

func TestEventWhileEverySchedulerIsDownStartsARun(t *testing.T) {
	t.Parallel()
	config, _, _ := outsideServers(t)
	scheduler := testbed.Start(t, config)
	front, _ := apart(t, config)
	flow := front.MustDeploy(onPing)
	require.NoError(t, front.Emit(t.Context(), "ping", map[string]int{"n": 1}))
	require.NoError(t, scheduler.Close())
	require.NoError(t, front.Emit(t.Context(), "ping", map[string]int{"n": 2}))
	testbed.Start(t, config)
	testbed.Eventually(t, "both events have run", func() bool { return countRuns(t, front, flow, wire.Completed) == 2 })
}

func TestThreeSchedulersStartOneRunForEachRepeatedEvent(t *testing.T) {
	t.Parallel()
	config, broker, _ := outsideServers(t)
	schedulers := []*testbed.Braid{testbed.Start(t, config), testbed.Start(t, config), testbed.Start(t, config)}
	front, _ := apart(t, config)
	flow, js := front.MustDeploy(onPing), broker.JetStream()
	const events = 1000
	for i := range 2*events + 1 {
		// JetStream does not know a CloudEvent's id, so both copies reach the scheduler. The last event is a new one.
		id := i%events + i/(2*events)*events
		_, err := js.PublishMsg(t.Context(), &nats.Msg{Subject: "braid.events.ping", Data: []byte(`{"n":1}`), Header: nats.Header{"ce-id": {fmt.Sprint(id)}}})
		require.NoError(t, err)
		if i%500 == 250 {
			schedulers[i/500%3].Restart()
		}
	}
	testbed.Eventually(t, "the last event has run", func() bool { return countRuns(t, front, flow, wire.Completed) > events })
	require.Equal(t, events+1, countRuns(t, front, flow, ""))
}

func TestRedisRestartsThenNATS(t *testing.T) {
	t.Parallel()
	config, broker, store := outsideServers(t)
	config, tally := withTally(config)
	b := testbed.Start(t, config)
	flow, runs := b.MustDeploy(onPing), parkRuns(b)
	store.Kill()
	store.Start()
	runs = append(runs, parkRuns(b)...)
	broker.Stop()
	broker.Start()
	finishParked(t, b, runs)
	tally.requireOnceEach(t, 2*len(runs))
	require.NoError(t, b.Emit(t.Context(), "ping", map[string]int{"n": 1}))
	testbed.Eventually(t, "events are heard again", func() bool { return countRuns(t, b, flow, wire.Completed) == 1 })
}

func TestJetStreamClusterThatIsStillElectingAndThenLosesANode(t *testing.T) {
	t.Parallel()
	nodes, urls := testbed.StartNATSCluster(t)
	config := engine.Config{NATS: urls, Redis: testbed.StartRedis(t).URL, NoBuiltins: true}
	failures := make(chan error)
	for range 3 {
		go func() {
			e, err := engine.Start(t.Context(), config)
			if err == nil {
				t.Cleanup(func() { _ = e.Close() })
			}
			failures <- err
		}()
	}
	for range 3 {
		require.NoError(t, <-failures)
	}
	front, tally := apart(t, config)
	runs := parkRuns(front)
	log, err := front.Link().JetStream.Stream(t.Context(), "braid_log_0")
	require.NoError(t, err)
	require.Equal(t, 3, log.CachedInfo().Config.Replicas)
	for _, node := range nodes {
		if node.Options.ServerName == log.CachedInfo().Cluster.Leader {
			node.Stop()
		}
	}
	finishParked(t, front, runs)
	tally.requireOnceEach(t, 2*len(runs))
}

func TestNamespacesShareServersAndNothingElse(t *testing.T) {
	t.Parallel()
	config, _, _ := outsideServers(t)
	one := testbed.Start(t, config)
	config.Namespace = "braid_2"
	two := testbed.Start(t, config)
	flow := one.MustDeploy(onPing)
	flows, err := two.Flows(t.Context())
	require.NoError(t, err)
	require.Empty(t, flows)
	two.MustDeploy(onPing)
	_, err = two.Get(t.Context(), one.MustStart(flow, map[string]int{"n": 1}))
	require.ErrorIs(t, err, wire.NotFound)
	require.NoError(t, one.Emit(t.Context(), "ping", map[string]int{"n": 1}))
	testbed.Eventually(t, "the event has run", func() bool { return countRuns(t, one, flow, wire.Completed) == 2 })
	require.Zero(t, countRuns(t, two, flow, ""))
}
