package api_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/console"
	"github.com/braidflow/braid/runtime/link"
)

func page(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) })
}

func TestPathsOutsideTheAPI(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{Console: console.Handler(), Metrics: page("braid_up 1")})
	s.get("/healthz").is(200)
	s.get("/readyz").is(200)
	s.get("/metrics").is(200).has("braid_up")
	for _, path := range []string{"/", "/runs/0123", "/flows/a.b"} {
		header := s.get(path).is(200).header
		require.Contains(t, header.Get("Content-Type"), "text/html")
		require.Contains(t, header.Get("Content-Security-Policy"), "default-src 'self'")
	}
	header := s.get("/v1/flows").header
	require.Equal(t, []string{"application/json", "no-store", "nosniff"}, []string{header.Get("Content-Type"), header.Get("Cache-Control"), header.Get("X-Content-Type-Options")})
	s.get("/v1/flow").refused(404, "no route")
	s.get("/v1").refused(404, "no route")
	s.post("/flows", "").refused(404, "no route")
	require.Equal(t, "GET, POST", s.do(http.MethodDelete, "/v1/flows", "").refused(405, "GET or POST").header.Get("Allow"))
	s.get("/v1/events/a").refused(405, "POST")
	serve(t, s.braid, api.Config{}).get("/").refused(404, "no route")
}

func TestTheOpenAPIDocumentIsWhole(t *testing.T) {
	t.Parallel()
	answer := open(t, api.Config{}).get("/openapi.json").is(200)
	document := read[struct {
		Paths map[string]map[string]struct {
			OperationID, Summary string
			Responses            map[string]struct{ Content map[string]any }
			Parameters           []struct{ Name string }
		}
		Components struct{ Schemas map[string]any }
	}](answer)
	for _, reference := range regexp.MustCompile(`#/components/schemas/(\w+)`).FindAllStringSubmatch(answer.body, -1) {
		require.Contains(t, document.Components.Schemas, reference[1])
	}
	for path, methods := range document.Paths {
		for method, operation := range methods {
			require.NotEmpty(t, operation.Summary, path)
			require.Contains(t, operation.Responses["default"].Content, "application/problem+json", path)
			if method == "post" && path != "/v1/files" {
				require.Contains(t, operation.Parameters, struct{ Name string }{"Idempotency-Key"}, path)
			}
		}
	}
	answer.has(`"#/components/schemas/Start"`, `"#/components/schemas/Problem"`, `"application/yaml"`)
}

// poll begins a long fetch, and returns once the server holds it.
func (s site) poll() <-chan reply {
	waiting := s.later("/v1/tasks/fetch", `{"type": "job", "wait": "1h"}`)
	testbed.Eventually(s.t, "the fetch waits", func() bool {
		stats, err := s.braid.Stats(s.t.Context(), 0)
		require.NoError(s.t, err)
		for _, member := range stats.Members {
			if strings.HasPrefix(member.ID, "http/job") {
				return true
			}
		}
		return false
	})
	return waiting
}

func TestOverloadIsRefusedForNow(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{MaxRequests: 1}, jobFlow)
	waiting := s.poll()
	require.Equal(t, "1", s.get("/v1/runs").refused(503, "calls in progress").header.Get("Retry-After"))
	s.get("/healthz").is(200)
	s.braid.MustStart("job", nil)
	require.Len(t, (<-waiting).tasks(), 1)
	testbed.Eventually(t, "there is room again", func() bool { return s.get("/v1/runs").status == 200 })
}

func TestDrainingAnswersThoseWhoWait(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, waitFlow)
	fetch, start := s.poll(), s.later("/v1/flows/wait/runs?wait=1h", "")
	s.server.Drain()
	(<-fetch).is(200).has(`{"tasks":[]}`)
	(<-start).is(201).has(`"status":"running"`)
	s.get("/readyz").refused(503, "stopping")
}

func TestAnAbsentSchedulerIsNamed(t *testing.T) {
	t.Parallel()
	braid := open(t, api.Config{}).braid
	elsewhere, err := link.Dial(braid.NATSURL, "nobody")
	require.NoError(t, err)
	defer elsewhere.Close()
	s := serve(t, braid, api.Config{Client: client.New(elsewhere)})
	start, fetch := s.later("/v1/flows/echo/runs", ""), s.later("/v1/tasks/fetch", `{"type": "job"}`)
	for _, answer := range []reply{s.get("/v1/runs"), <-start, <-fetch} {
		require.Equal(t, "1", answer.refused(503, "is braid serve running").header.Get("Retry-After"))
	}
}

func TestALostConnectionIsRefusedForNow(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, echoFlow)
	run := s.start("echo", "")
	require.NoError(t, s.braid.Close())
	for _, answer := range []reply{
		s.get("/readyz"), s.get(run), s.get("/v1/runs"), s.post("/v1/flows/echo/runs", ""), s.post(run+"/cancel", ""),
		s.post(echoEvent, ""), s.post("/v1/flows", jobFlow), s.post("/v1/tasks/fetch", `{"type": "job"}`),
	} {
		require.Equal(t, "1", answer.refused(503, "").header.Get("Retry-After"))
	}
	s.get("/healthz").is(200)
}
