package api_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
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

const (
	echoFlow = `{flow: echo, triggers: [{event: echo.now}], nodes: {copy: {type: set, with: "${input}"}}, output: "${nodes.copy}"}`
	jobFlow  = `{flow: job, nodes: {work: {type: job, ref: resize, with: "${input}", retry: {attempts: 2, delay: 1ms}}}, output: "${nodes.work}"}`
	waitFlow = `{flow: wait, nodes: {hold: {type: wait, with: {signal: go}}}, output: "${nodes.hold}"}`
	voteFlow = `{flow: vote, nodes: {approve: {type: human, with: {groups: [managers], form: {ok: {type: boolean, required: true}}}}}, output: "${nodes.approve}"}`
)

// A site is the API over a real engine, as one caller sees it.
type site struct {
	t      testing.TB
	braid  *testbed.Braid
	server *api.Server
	http   *httptest.Server
	// headers are names and values in turn.
	headers []string
}

// maxValue is lower than the default, so that passing it is cheap.
const maxValue = 512 << 10

func open(t testing.TB, config api.Config, flows ...string) site {
	t.Helper()
	braid := testbed.Start(t, engine.Config{DataDir: t.TempDir()})
	for _, flow := range flows {
		braid.MustDeploy(flow)
	}
	return serve(t, braid, config)
}

func serve(t testing.TB, braid *testbed.Braid, config api.Config) site {
	t.Helper()
	config.Client, config.Ready = cmp.Or(config.Client, braid.Client), braid.Ready
	config.MaxValue = cmp.Or(config.MaxValue, maxValue)
	server, err := api.New(config)
	require.NoError(t, err)
	s := site{t: t, braid: braid, server: server, http: httptest.NewServer(server)}
	s.http.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 256
	t.Cleanup(func() {
		server.Drain()
		s.http.Close()
	})
	return s
}

func (s site) with(headers ...string) site {
	s.headers = append(s.headers[:len(s.headers):len(s.headers)], headers...)
	return s
}

type reply struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

func (s site) try(method, path, body string) (reply, error) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.http.URL+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	for i := 0; i < len(s.headers); i += 2 {
		request.Header.Set(s.headers[i], s.headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := s.http.Client().Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return reply{s.t, response.StatusCode, response.Header, string(data)}, err
}

func (s site) do(method, path, body string) reply {
	s.t.Helper()
	answer, err := s.try(method, path, body)
	require.NoError(s.t, err)
	return answer
}

func (s site) get(path string) reply        { return s.do(http.MethodGet, path, "") }
func (s site) post(path, body string) reply { return s.do(http.MethodPost, path, body) }

// later posts in the background. A call that fails has the status 0.
func (s site) later(path, body string) <-chan reply {
	answered := make(chan reply, 1)
	go func() {
		answer, _ := s.try(http.MethodPost, path, body)
		answer.t = s.t
		answered <- answer
	}()
	return answered
}

// start starts a run, and returns its path.
func (s site) start(flow, body string) string {
	s.t.Helper()
	return "/v1/runs/" + s.post("/v1/flows/"+flow+"/runs", body).is(201).run().ID
}

// ended waits for the run at a path.
func (s site) ended(path string, status wire.Status) *wire.Run {
	s.t.Helper()
	run := s.get(path + "?wait=1m").is(200).run()
	require.Equal(s.t, status, run.Status, run.Error)
	return run
}

func (s site) runsOf(flow string) []wire.Run {
	s.t.Helper()
	return read[struct{ Runs []wire.Run }](s.get("/v1/runs?flow=" + flow).is(200)).Runs
}

// task waits for one task of the type "job".
func (s site) task() wire.Task {
	s.t.Helper()
	tasks := s.post("/v1/tasks/fetch", `{"type": "job", "wait": "1m"}`).is(200).tasks()
	require.Len(s.t, tasks, 1)
	return tasks[0]
}

func (s site) report(action string, task wire.Task, rest string) reply {
	return s.post("/v1/tasks/"+action, fmt.Sprintf(`{"token": %q%s}`, task.Token, rest))
}

func (r reply) is(status int) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, "%.500s", r.body)
	return r
}

func (r reply) has(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		require.Contains(r.t, r.body, part)
	}
	return r
}

// refused requires a problem that names its cause.
func (r reply) refused(status int, cause string) reply {
	r.t.Helper()
	require.Equal(r.t, "application/problem+json", r.is(status).header.Get("Content-Type"))
	problem := read[struct {
		Status int
		Detail string
	}](r)
	require.Equal(r.t, status, problem.Status)
	require.Contains(r.t, problem.Detail, cause)
	return r
}

func (r reply) run() *wire.Run     { return read[*wire.Run](r) }
func (r reply) tasks() []wire.Task { return read[struct{ Tasks []wire.Task }](r).Tasks }

func read[T any](r reply) (body T) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.body), &body), "%.500s", r.body)
	return body
}
