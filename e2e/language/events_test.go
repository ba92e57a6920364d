package language

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/compiler"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func (r *rig) publish(subject, data string, header nats.Header) {
	r.t.Helper()
	_, err := r.Link().JetStream.PublishMsg(r.ctx, &nats.Msg{Subject: subject, Data: []byte(data), Header: header})
	r.must(err)
}

func TestWhatComesBeforeItsWaitIsTakenOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		id := r.launch(`
flow: f
nodes:
  first: {type: manual, ref: first}
  signal: {needs: first, type: wait, with: {signal: go}, repeat: {while: pass < 2}}
  event: {needs: first, type: wait, with: {event: paid, match: {order: 7}}, repeat: {while: pass < 2}}
output: ["${nodes.signal}", "${nodes.event.n}"]`)
		r.signal(id, "go", 1)
		r.emit("paid", object{"order": 7, "n": 1})
		r.awaitRouted("f")
		r.Restart()
		r.finish("first", nil)
		r.awaitReason(id, "signal", "signal")
		r.awaitReason(id, "event", "event")
		r.Restart()
		r.signal(id, "go", 2)
		r.emit("paid", object{"order": 8, "n": 0})
		r.emit("paid", object{"order": 7, "n": 2})
		r.completes(id, "[2,2]")
	})
}

func TestAnEventJustAfterADeployStartsARunAndOneJustBeforeDoesNot(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		for n := range 12 {
			name := fmt.Sprint("f", n)
			r.emit(name, object{"after": false})
			r.MustDeploy(fmt.Sprintf(`{flow: %s, triggers: [{event: %[1]s}], nodes: {a: {type: set}}, output: "${input.after}"}`, name))
			r.emit(name, object{"after": true})
			r.completes(r.awaitRuns(name, 1)[0], "true")
		}
	})
}

func TestDebouncedEventsDuringARunBecomeOneMore(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.MustDeploy(`
flow: f
triggers: [{event: changed, debounce: {key: event.id, quiet: 50ms}}]
nodes: {work: {type: wait, with: {signal: done}}}
output: ${map(input.events, .n)}`)
		r.emit("changed", object{"id": 7, "n": 0})
		first := r.awaitRuns("f", 1)[0]
		for n := 1; n <= 3; n++ {
			r.emit("changed", object{"id": 7, "n": n})
		}
		r.awaitRouted("f")
		r.Restart()
		r.signal(first, "done", nil)
		second := r.awaitRuns("f", 2)[1]
		r.signal(second, "done", nil)
		r.completes(first, "[0]")
		r.completes(second, "[1,2,3]")

		// Anything left over would be in the next run.
		r.emit("changed", object{"id": 7, "n": 4})
		require.JSONEq(t, `{"events": [{"id": 7, "n": 4}]}`, string(r.MustGet(r.awaitRuns("f", 3)[2]).Input))
	})
}

func TestASetOfEventsOutlastsARestart(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.MustDeploy(`{flow: f, triggers: [{all: {events: [paid, packed], key: event.id}}], nodes: {a: {type: set}}, output: "${input.events}"}`)
		r.emit("paid", object{"id": 1})
		r.emit("packed", object{"id": 2})
		r.awaitRouted("f")
		r.Restart()
		r.emit("packed", object{"id": 1, "box": "A"})
		r.completes(r.awaitRuns("f", 1)[0], `{"packed":{"box":"A","id":1},"paid":{"id":1}}`)
	})
}

func TestEventsOfAnOutageComeBeforeItsTimeouts(t *testing.T) {
	t.Parallel()
	const timeout = 3 * time.Second
	server := testbed.StartNATS(t)
	config := engine.Config{DataDir: t.TempDir(), NATS: server.URL, Redis: testbed.StartRedis(t).URL}
	r := newRig(t, config)
	r.MustDeploy(fmt.Sprintf(`
flow: sets
triggers: [{all: {events: [paid, packed], key: event.id, within: %v}}]
nodes: {a: {type: set}}`, timeout))
	id := r.launch(fmt.Sprintf(`{flow: f, nodes: {a: {type: wait, with: {event: packed}, timeout: %v}}, output: "${nodes.a.id}"}`, timeout))
	r.emit("paid", object{"id": 1})
	r.awaitRouted("sets")
	due, packed := time.Now().Add(timeout), r.Link().Namespace.Event("packed")
	r.must(r.Close())

	_, err := server.JetStream().Publish(r.ctx, packed, []byte(`{"id": 1}`))
	r.must(err)
	testbed.Eventually(t, "the timeouts are due", func() bool { return time.Now().After(due) })
	r = newRig(t, config)
	r.completes(id, "1")
	r.MustEnd(r.awaitRuns("sets", 1)[0], wire.Completed)
}

func TestAScheduleOutlastsARestart(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.MustDeploy(`{flow: f, triggers: [{cron: "* * * * * *", timezone: Asia/Tokyo}], nodes: {a: {type: set}}}`)
		r.Restart()
		afterwards := wire.RunFilter{Status: wire.Completed, Since: time.Now()}
		testbed.Eventually(t, "the schedule fires", func() bool { return r.search(afterwards) != nil })
	})
}

func TestATriggerOnAUsersStreamKeepsItsPlace(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		const flow = `{flow: f, triggers: [{stream: ORDERS, event: orders.*.placed}], nodes: {a: {type: set}}, output: "${input.n}"}`
		_, err := r.Deploy(r.ctx, []byte(flow))
		r.refuses(err, wire.Invalid, `the stream "ORDERS", which does not exist`)
		_, err = r.Link().JetStream.CreateStream(r.ctx, jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}})
		r.must(err)
		r.publish("orders.eu.placed", `{"n": 0}`, nil)
		r.MustDeploy(flow)
		r.publish("orders.eu.placed", `{"n": 1}`, nil)
		r.completes(r.awaitRuns("f", 1)[0], "1")
		r.Restart()
		r.publish("orders.eu.returned", `{"n": 0}`, nil)
		r.publish("orders.us.placed", `{"n": 2}`, nil)
		r.completes(r.awaitRuns("f", 2)[1], "2")
	})
}

func TestEventsOnTheirWayKeepATriggerThatIsTakenAway(t *testing.T) {
	t.Parallel()
	const backlog = 20_000
	source := fmt.Sprintf(`{flow: f, triggers: [{stream: ORDERS, event: order, when: event == %d}, {stream: GONE, event: gone}], nodes: {a: {type: set}}}`, backlog)
	for name, takeAway := range map[string]func(*rig){
		"by a deploy": func(r *rig) { r.MustDeploy(`{flow: f, nodes: {a: {type: set}}}`) },
		"by disabling": func(r *rig) {
			_, err := r.Disable(r.ctx, "f")
			r.must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, engine.Config{DataDir: t.TempDir()})
			js := r.Link().JetStream
			_, err := js.CreateStream(r.ctx, jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"order"}, Storage: jetstream.MemoryStorage})
			r.must(err)
			for n := 1; n < backlog; n++ {
				r.must(r.Link().Conn.Publish("order", []byte(strconv.Itoa(n))))
			}
			r.publish("order", strconv.Itoa(backlog), nil)
			// This deploy is as one from before the events, with the router far behind and its other stream since deleted.
			flow, err := compiler.Flow("f", []byte(source))
			r.must(err)
			deploy := &protocol.Deploy{Flow: "f", Source: []byte(source)}
			deploy.Plan, err = flow.Encode()
			r.must(err)
			_, err = (*transport.Link)(r.Link()).Append(r.ctx, protocol.FlowPartition("f"), &protocol.Entry{Deploy: deploy})
			r.must(err)
			takeAway(r)
			require.Equal(t, 1, r.MustGet(r.awaitRuns("f", 1)[0]).Version)
			// A disabled flow goes on reading the stream that exists, to refuse its events.
			read := map[string][]string{"by disabling": {"ORDERS"}}[name]
			testbed.Eventually(t, "no other stream is read", func() bool {
				answer, err := (*transport.Link)(r.Link()).Ask(r.ctx, protocol.FlowPartition("f"), &protocol.Query{Streams: "f"})
				return err == nil && slices.Equal(answer.Streams, read)
			})
		})
	}
}

func TestCloudEventsAndBusinessKeysStartAFlowOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		r.MustDeploy(`{flow: f, triggers: [{event: placed, key: event.order}], nodes: {a: {type: set}}, output: "${input.order}"}`)
		const subject = "braid.events.placed"
		r.publish(subject, `{"specversion": "1.0", "type": "placed", "source": "/shop", "id": "e1", "data": {"order": "A"}}`, nil)
		first := r.completes(r.awaitRuns("f", 1)[0], `"A"`)
		r.Restart()
		r.publish(subject, `{"order": "same id"}`, nats.Header{"ce-source": {"/shop"}, "ce-id": {"e1"}})
		r.publish(subject, `{"order": "A"}`, nil)
		r.publish(subject, `{"order": "B"}`, nats.Header{"ce-source": {"/app"}, "ce-id": {"e1"}})
		r.completes(r.awaitRuns("f", 2)[1], `"B"`)
		started, err := r.Start(r.ctx, client.Start{Flow: "f", Key: "A"})
		r.must(err)
		require.Equal(t, client.Started{Run: first.ID, Existed: true}, started)
	})
}

func TestABadEventIsKeptAndBlocksNothing(t *testing.T) {
	t.Parallel()
	testbed.BothStores(t, func(t *testing.T, config engine.Config) {
		config.MaxValue = 512 << 10
		r := newRig(t, config)
		r.MustDeploy(`{flow: f, inputs: {id: integer}, triggers: [{event: changed}], nodes: {a: {type: set}}, output: "${input.id}"}`)
		for _, data := range []string{`{"id": `, `{"id": "seven"}`, fmt.Sprintf(`"%600000d"`, 0), `{"id": "7"}`} {
			r.publish("braid.events.changed", data, nil)
		}
		r.completes(r.awaitRuns("f", 1)[0], "7")
		refusals, _, err := r.Refusals(r.ctx, wire.Page{})
		r.must(err)
		require.Len(t, refusals, 3)
		for i, cause := range []string{"the limit is 524288", `"id" must be of type integer`, "not JSON"} {
			require.Contains(t, refusals[i].Reason, cause)
		}
	})
}

func TestAnEventThatLooksLikeAServersStatusIsAnEvent(t *testing.T) {
	outside := testbed.StartNATS(t, func(options *server.Options) { options.JetStreamLimits.MaxRequestBatch = 10_000 })
	r := newRig(t, engine.Config{DataDir: t.TempDir(), NATS: outside.URL})
	r.MustDeploy(`{flow: f, triggers: [{event: seen}], nodes: {a: {type: set}}}`)
	statuses := []string{"ok", "100", "404", "408", "409", "503"}
	for _, status := range statuses {
		r.publish("braid.events.seen", "", nats.Header{"Status": {status}, "Description": {"Batch Completed"}})
	}
	r.awaitRuns("f", len(statuses))
}
