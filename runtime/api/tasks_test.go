package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func TestAWorkerCompletesATask(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, jobFlow)
	s.post("/v1/tasks/fetch", `{"type": "job"}`).is(200).has(`{"tasks":[]}`)
	waiting := s.later("/v1/tasks/fetch", `{"type": "job", "ref": "resize", "max": 5, "wait": "1m", "worker": "w1"}`)
	run := s.start("job", `{"input": {"id": 9223372036854775807}}`)
	task := (<-waiting).is(200).has(`"with":{"id":9223372036854775807}`, `"attempt":1`, `"node":"work"`).tasks()[0]
	require.Equal(t, run, "/v1/runs/"+task.Run)

	s.report("heartbeat", task, "").is(200)
	s.report("complete", task, `, "outptu": 1`).refused(422, `did you mean "output"?`)
	s.report("complete", task, `, "output": "`+strings.Repeat("x", maxValue)+`"`).refused(413, "the output is")
	s.report("complete", task, `, "output": [1]`).is(200)
	s.get(run).has(`"status":"completed"`, `"output":[1]`)
	s.report("complete", task, `, "output": [2]`).is(200)
	s.report("heartbeat", task, "").refused(409, "is over")
	s.get(run).has(`"output":[1]`)
	s.get(run + "/history").has(`"worker":"w1"`)

	for _, rest := range []string{"", `, "output": null`} {
		run = s.start("job", "")
		s.report("complete", s.task(), rest).is(200)
		done := s.ended(run, wire.Completed)
		require.Equal(t, "null null", fmt.Sprintf("%s %s", done.Output, done.Nodes["work"].Output))
	}
}

func TestFailuresAndStaleReports(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, jobFlow)
	run := s.start("job", "")
	first := s.task()
	s.report("fail", first, `, "error": "disk busy"`).is(200)
	s.report("fail", first, `, "error": "disk busy"`).is(200)
	second := s.task()
	require.Equal(t, []any{first.Key, 2}, []any{second.Key, second.Attempt})
	s.report("complete", first, "").refused(409, "superseded")
	s.post(run+"/cancel", "").is(200)
	s.report("complete", second, "").refused(409, "cancelled")

	run = s.start("job", "")
	s.report("fail", s.task(), `, "permanent": true`).is(200)
	require.Equal(t, 1, s.ended(run, wire.Failed).Nodes["work"].Attempts)

	s.start("job", "")
	lost := s.post("/v1/tasks/fetch", `{"type": "job", "lease": "20ms"}`).tasks()[0]
	require.Equal(t, lost.Key, s.task().Key)
	s.report("complete", lost, "").refused(409, "superseded")

	s.report("complete", wire.Task{Token: lost.Token + "x"}, "").refused(404, "no task has this token")
	s.report("complete", wire.Task{Token: "x"}, "").refused(404, "no task has this token")
	s.post("/v1/tasks/complete", "").refused(422, "token")
	s.post("/v1/tasks/fetch", "").refused(422, "the type")
	s.post("/v1/tasks/fetch", `{"type": "a.*"}`).refused(422, "the type")
	s.post("/v1/tasks/fetch", `{"type": "job", "wait": 5}`).refused(422, `"wait" must be a string`)
	s.post("/v1/tasks/fetch", `{"type": "job", "wait": "soon"}`).refused(422, "not a duration")
	s.post("/v1/tasks/fetch", `{"type": "job", "max": -1}`).refused(422, "max")
}

func TestSecretsAreFilledInAndNeverStored(t *testing.T) {
	const secret = "sesame-open-up"
	t.Setenv("BRAID_SECRET_DOOR", secret)
	s := open(t, api.Config{},
		`{flow: door, nodes: {work: {type: job, with: {key: "${secrets.DOOR}", text: "${input.text}"}, retry: {attempts: 2, delay: 1ms}}}}`,
		`{flow: locked, nodes: {work: {type: job, with: {key: "${secrets.ABSENT}"}, retry: {attempts: 1}}}}`)
	locked := s.start("locked", "")
	s.post("/v1/tasks/fetch", `{"type": "job"}`).has(`{"tasks":[]}`)
	require.Contains(t, s.ended(locked, wire.Failed).Error, "BRAID_SECRET_ABSENT")

	run := s.start("door", `{"input": {"text": "${secrets.DOOR}"}}`)
	task := s.task()
	require.JSONEq(t, `{"key": "`+secret+`", "text": "${secrets.DOOR}"}`, string(task.With))
	s.report("fail", task, `, "error": "refused `+secret+`"`).is(200)
	s.report("complete", s.task(), `, "output": {"echo": "`+secret+`"}`).is(200)
	require.NotContains(t, s.get(run).has(`{"echo":"***"}`).body, secret)
	require.NotContains(t, s.get(run+"/history").has("refused ***").body, secret)
}

func TestACallbackNeedsOnlyItsHeaders(t *testing.T) {
	t.Parallel()
	const public = "http://localhost"
	called := make(chan http.Header, 1)
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { called <- r.Header }))
	defer service.Close()
	braid := testbed.Start(t, engine.Config{DataDir: t.TempDir(), PublicURL: public})
	braid.MustDeploy(`{flow: slow, nodes: {ask: {type: http, ref: "` + service.URL + `", with: {mode: callback}, retry: {attempts: 1}}}}`)
	s := serve(t, braid, api.Config{Tokens: tokens})

	for _, c := range []struct {
		header, body string
		status       wire.Status
	}{{"Braid-Callback-Url", `{"output": 7}`, wire.Completed}, {"Braid-Callback-Fail-Url", `{"error": "no"}`, wire.Failed}} {
		run := braid.MustStart("slow", nil)
		header := <-called
		path, found := strings.CutPrefix(header.Get(c.header), public)
		require.True(t, found)
		s.with("Braid-Task-Token", header.Get("Braid-Task-Token")).post(path, c.body).is(200)
		braid.MustEnd(run, c.status)
	}
}

func TestAShortSecretIsMaskedForTheTaskThatUsedIt(t *testing.T) {
	t.Setenv("BRAID_SECRET_PIN", "q7z")
	s := open(t, api.Config{},
		`{flow: uses, nodes: {work: {type: job, with: {pin: "${secrets.PIN}"}}}}`, `{flow: other, nodes: {work: {type: job}}}`)
	for flow, want := range map[string]string{"uses": `{"echo":"pin ***"}`, "other": `{"echo":"pin q7z"}`} {
		run, task := s.start(flow, `{}`), s.task()
		for range 2 {
			s.report("complete", task, `, "output": {"echo": "pin q7z"}`).is(200)
		}
		s.get(run).has(want)
	}
}
