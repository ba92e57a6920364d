package api_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/wire"
)

const doorMachine = `flow: door
initial: shut
states: {shut: {}, open: {}, gone: {final: true}}
transitions:
  - {from: shut, to: open, trigger: push, guard: "data.force > 1"}
  - {from: open, to: gone, trigger: leave}
`

func TestStartingRuns(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, echoFlow, waitFlow, `{flow: typed, inputs: {id: {type: integer, required: true}}, nodes: {a: {type: set}}}`)
	created := s.post("/v1/flows/wait/runs", `{"key": "a/b ?", "input": {"n": 1}}`).is(201).has(`"key":"a/b ?"`, `"status":"running"`, `"hold":{"status":"waiting","remaining":0`)
	require.NotContains(t, created.body, "ended_at")
	run := created.header.Get("Location")
	require.Equal(t, created.body, s.get(run).body)
	require.Equal(t, created.body, s.post("/v1/flows/wait/runs", `{"key": "a/b ?", "input": {"n": 2}}`).is(200).body)

	keyed := s.with("Idempotency-Key", "once")
	require.Equal(t, keyed.post("/v1/flows/echo/runs", "").is(201).run().ID, keyed.post("/v1/flows/echo/runs", "").is(200).run().ID)
	require.Len(t, s.runsOf("echo"), 1)
	s.with("Idempotency-Key", strings.Repeat("k", 256)).post("/v1/flows/echo/runs", "").refused(422, "Idempotency-Key")

	s.post("/v1/flows/absent/runs", "").refused(404, "absent")
	s.post("/v1/flows/typed/runs", `{"input": {"id": "x"}}`).refused(422, "id")
	s.post("/v1/flows/typed/runs", `{"id": 1}`).refused(422, `unknown member "id"`)
	s.get("/v1/runs/x").refused(404, "not the id of a run")
	s.get("/v1/runs/"+protocol.NewRunID("echo")+"?wait=1m").refused(404, "run")
}

func TestWaitingForARun(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, jobFlow)
	run := "/v1/runs/" + s.post("/v1/flows/job/runs?wait=10ms", "").is(201).has(`"status":"running"`).run().ID
	s.get(run + "?wait=10ms").is(200).has(`"status":"running"`)
	s.get(run+"?wait=10").refused(422, "query.wait")
	s.post(run+"/cancel", "").is(200)

	waiting := s.later("/v1/flows/job/runs?wait=1m", "")
	s.report("complete", s.task(), `, "output": 5`).is(200)
	(<-waiting).is(201).has(`"status":"completed"`, `"output":5`, `"nodes":`)
}

func TestSearchingRuns(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, echoFlow, waitFlow)
	s.get("/v1/runs").has(`{"runs":[],"next":""}`)
	for _, key := range []string{"a", "b+c &", "d"} {
		s.start("wait", `{"key": "`+key+`"}`)
	}
	s.start("echo", "")
	type page struct {
		Runs []wire.Run
		Next string
	}
	search := func(query string) page { return read[page](s.get("/v1/runs?" + query).is(200)) }
	first := search("flow=wait&limit=2")
	rest := search("flow=wait&limit=2&cursor=" + first.Next)
	require.Equal(t, []string{"d", "b+c &", "a", ""}, []string{first.Runs[0].Key, first.Runs[1].Key, rest.Runs[0].Key, rest.Next})
	for query, want := range map[string]int{
		"flow=&status=&key=&limit=&cursor=": 4, "status=completed": 1, "key=" + url.QueryEscape("b+c &"): 1, "flow=absent": 0,
		"since=2001-01-01": 4, "until=2001-01-01T00:00:00+02:00": 0, "limit=5000": 4,
	} {
		require.Len(t, search(query).Runs, want, query)
	}
	s.get("/v1/runs?status=done").refused(422, "done")
	s.get("/v1/runs?state=failed").refused(422, "query.state: unknown")
	s.get("/v1/runs?key=100%").refused(400, "percent-encode")
	s.get("/v1/runs?status=failed&status=running").refused(422, "more than once")
	s.get("/v1/runs?limit=-1").refused(422, "query.limit")
	s.get("/v1/runs?since=yesterday").refused(422, "not a time")
}

func TestRepairingARun(t *testing.T) {
	t.Parallel()
	const flow = `{flow: mend, nodes: {nap: {type: sleep, with: {for: 1h}}, 步骤: {type: job, needs: nap, retry: {attempts: 1}}}, output: "${nodes.步骤}"}`
	s := open(t, api.Config{}, flow)
	run := s.start("mend", "")
	s.get(run+"/explain").has(`"reason":"timer"`, `"reason":"predecessors"`)
	s.post(run+"/pause", "").is(200).has(`"status":"paused"`)
	s.post(run+"/resume", "").is(200).has(`"status":"running"`)
	s.post(run+"/nodes/nip/fire", "").refused(404, `did you mean "nap"`)
	s.post(run+"/nodes/nap/fire", "").is(200).has(`"nap":{"status":"completed"`)

	failIt := func() {
		s.report("fail", s.task(), `, "error": "broken"`).is(200)
		s.ended(run, wire.Failed)
	}
	failIt()
	keyed := s.with("Idempotency-Key", "again")
	keyed.post(run+"/retry", "").is(200).has(`"status":"running"`)
	failIt()
	keyed.post(run+"/retry", "").is(200).has(`"status":"failed"`)
	s.get("/v1/dead-letters?flow=mend").has(`"error":"broken"`)
	s.get("/v1/dead-letters?node=other").has(`"dead_letters":[]`)
	s.get("/v1/stats?minutes=5").has(`"dead_letters":1`)
	s.post("/v1/dead-letters/retry", `{"flow": "mend"}`).is(200).has(`{"retried":1}`)
	failIt()

	node := run + "/nodes/" + url.PathEscape("步骤")
	s.post(node+"/skip", `{"output": 3}`).is(200).has(`"status":"completed"`, `"output":3`)
	s.post(run+"/pause", "").refused(409, "completed")
	s.post(run+"/cancel", "").refused(409, "completed")
	s.post(node+"/rerun", "").is(200).has(`"status":"running"`)

	s.post("/v1/flows", strings.ReplaceAll(flow, "nap", "rest")).is(201)
	s.post(run+"/migrate", `{"mapping": {"nap": "rest"}, "dry_run": true}`).is(200).has(`"from":1,"to":2`)
	s.get(run).has(`"version":1`)
	s.post(run+"/migrate", `{"version": 2, "mapping": {"nap": "rest"}}`).is(200).has(`"version":2`, `"rest":{"status":"completed"`)
	s.post(run+"/cancel", "").is(200).has(`"status":"cancelled"`)

	all := read[wire.History](s.get(run+"/history").has("run.pause", "node.fire", "node.skip", "run.migrate"))
	first := read[wire.History](s.get(run + "/history?limit=2"))
	rest := read[wire.History](s.get(run + "/history?cursor=" + url.QueryEscape(first.Next)))
	require.Equal(t, all.Events, append(first.Events, rest.Events...))
	require.NotContains(t, s.get(run+"/history?node=rest").has(`"node":"rest"`).body, "步骤")
}

func TestSignalsAndTransitions(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, waitFlow, doorMachine)
	run := s.start("wait", "")
	s.post(run+"/signals/go", `{"a":`).refused(400, "not JSON")
	s.post(run+"/signals/go", ` "007" `).is(200).has(`"status":"completed"`, `"output":"007"`)
	s.post(run+"/signals/go", "").refused(409, "completed")

	run = s.start("door", "")
	s.post(run+"/transitions/leave", "").refused(409, "leave").has(`"allowed":["push"]`)
	s.post(run+"/transitions/push", `{"force": 1}`).refused(409, "data.force > 1")
	s.post(run+"/transitions/push?user=ann", `{"force": 2}`).is(200).has(`"state":"open"`)
	s.get(run + "/history").has(`"actor":"ann"`)
	s.post(run+"/transitions/leave", "").is(200).has(`"status":"completed"`)
}

func TestARepeatedStartWhoseRunIsLostIsNotRetryable(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, echoFlow)
	s.start("echo", `{"key": "a"}`)
	js, n := s.braid.Link().JetStream, protocol.DefaultNamespace
	log, err := js.OrderedConsumer(t.Context(), n.LogStream(protocol.FlowPartition("echo")), jetstream.OrderedConsumerConfig{})
	require.NoError(t, err)
	for archived := false; !archived; {
		entry, err := log.Next()
		require.NoError(t, err)
		archived = strings.Contains(string(entry.Data()), `"archived"`)
	}
	archive, err := js.Stream(t.Context(), n.ArchiveStream())
	require.NoError(t, err)
	require.NoError(t, archive.Purge(t.Context()))
	s.braid.Restart()
	serve(t, s.braid, api.Config{}).post("/v1/flows/echo/runs", `{"key": "a"}`).refused(409, "already made a run")
}

func TestAKeyThatIsReusedWithAnotherBodyIsRefused(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, waitFlow).with("Idempotency-Key", "k")
	run := s.braid.MustStart("wait", nil)
	signal := "/v1/runs/" + run + "/signals/go"
	require.Equal(t, http.StatusOK, s.post(signal, `{"a": 1, "b": 2}`).status)
	require.Equal(t, http.StatusOK, s.post(signal, `{"b":2,"a":1}`).status)
	refused := s.post(signal, `{"a": 3}`)
	require.Equal(t, http.StatusUnprocessableEntity, refused.status)
	require.Contains(t, refused.body, "already used for a different request")
}
