package api_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/api"
)

const tokenSuffix = "-0123456789abcdef"

var tokens = []api.Token{
	{Name: "vera", Token: "vera" + tokenSuffix, Role: api.Viewer},
	{Name: "otto", Token: "otto" + tokenSuffix, Role: api.Operator},
	{Name: "dora", Token: "dora" + tokenSuffix, Role: api.Deployer},
	{Name: "walt", Token: "walt" + tokenSuffix, Role: api.Worker},
	{Name: "mara", Token: "mara" + tokenSuffix, Role: api.Viewer, Groups: []string{"managers"}},
	{Name: "max", Token: "max" + tokenSuffix, Roles: []api.Role{api.Viewer, api.Worker}, Groups: []string{"managers"}},
}

func (s site) as(name string) site { return s.with("Authorization", "Bearer "+name+tokenSuffix) }

// routes lists every method and path of the OpenAPI document.
func (s site) routes() (all []string) {
	for path, methods := range read[struct{ Paths map[string]map[string]any }](s.get("/openapi.json").is(200)).Paths {
		for method := range methods {
			all = append(all, strings.ToUpper(method)+" "+path)
		}
	}
	return all
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

func (s site) call(route string) reply {
	method, path, _ := strings.Cut(route, " ")
	return s.do(method, placeholder.ReplaceAllString(path, "x"), "")
}

func TestEveryRouteAdmitsOnlyItsRoles(t *testing.T) {
	t.Parallel()
	const readers, everyone = "vera otto dora", "vera otto dora walt nobody"
	admitted := map[string][]string{
		readers: {
			"GET /v1/flows", "GET /v1/flows/{flow}", "GET /v1/flows/{flow}/draft", "POST /v1/validate", "GET /v1/runs", "GET /v1/runs/{id}",
			"GET /v1/runs/{id}/history", "GET /v1/runs/{id}/explain", "POST /v1/runs/{id}/withdraw", "GET /v1/inbox", "POST /v1/inbox/{id}/claim",
			"POST /v1/inbox/{id}/release", "POST /v1/inbox/{id}/reassign", "POST /v1/inbox/{id}/complete", "GET /v1/stats", "GET /v1/dead-letters",
			"GET /v1/refused-events", "GET /metrics",
		},
		"otto": {
			"POST /v1/runs/{id}/pause", "POST /v1/runs/{id}/resume", "POST /v1/runs/{id}/cancel", "POST /v1/runs/{id}/retry", "POST /v1/runs/{id}/migrate",
			"POST /v1/runs/{id}/nodes/{node}/skip", "POST /v1/runs/{id}/nodes/{node}/rerun", "POST /v1/runs/{id}/nodes/{node}/fire",
			"POST /v1/runs/{id}/signals/{name}", "POST /v1/runs/{id}/transitions/{name}", "POST /v1/events/{name}", "POST /v1/dead-letters/retry",
			"POST /v1/refused-events/retry",
		},
		"dora":                {"POST /v1/flows", "POST /v1/flows/{flow}/rollback", "PUT /v1/flows/{flow}/draft"},
		"otto dora":           {"POST /v1/flows/{flow}/runs", "POST /v1/flows/{flow}/disable", "POST /v1/flows/{flow}/enable"},
		"walt":                {"POST /v1/tasks/fetch"},
		"vera otto dora walt": {"GET /v1/whoami", "GET /v1/files/{id}"},
		"otto dora walt":      {"POST /v1/files"},
		everyone: {
			"POST /v1/tasks/complete", "POST /v1/tasks/fail", "POST /v1/tasks/heartbeat", "GET /healthz", "GET /readyz", "GET /openapi.json", "GET /",
		},
	}
	s := open(t, api.Config{Tokens: tokens, Metrics: page("braid_up 1"), Console: page("console")})
	var covered []string
	for names, routes := range admitted {
		for _, route := range routes {
			if strings.Contains(route, "/v1/") {
				covered = append(covered, route)
			}
			for name := range strings.FieldsSeq(everyone) {
				switch answer := s.as(name).call(route); {
				case strings.Contains(names, name):
					require.True(t, answer.status < 500 && !slices.Contains([]int{401, 403, 405}, answer.status), "%s on %s: %s", name, route, answer.body)
				case name == "nobody":
					answer.refused(401, "not known")
					require.Contains(t, s.call(route).refused(401, "needs a token").header.Get("WWW-Authenticate"), "Bearer")
				default:
					answer.refused(403, "needs the role")
				}
			}
		}
	}
	require.ElementsMatch(t, s.routes(), covered)
}

func TestHistoryNamesWhoActed(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{Tokens: tokens})
	s.as("mara").get("/v1/whoami").has(`{"auth":true,"name":"mara","roles":["viewer"],"groups":["managers"]}`)
	s.as("dora").post("/v1/flows", jobFlow).is(201)
	s.as("vera").get("/v1/flows/job").has(`"actor":"dora"`)
	run := s.as("dora").start("job", "")
	s.as("walt").task()
	s.as("otto").post(run+"/cancel", "").is(200).has(`"initiator":"dora"`)
	s.as("vera").get(run+"/history").has(`"type":"run.cancel","actor":"otto"`, `"worker":"walt"`)
}

func TestPagesOfOtherSitesAreKeptOut(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{Console: page("console")}, echoFlow)
	for _, route := range s.routes() {
		s.with("Origin", "https://other.example").call(route).refused(403, "another site")
		s.with("Origin", "null").call(route).refused(403, "another site")
		s.with("Sec-Fetch-Site", "same-site").call(route).refused(403, "another site")
		if !strings.HasPrefix(route, "POST /v1/tasks/") || strings.HasSuffix(route, "fetch") {
			s.with("Host", "other.example:8080").call(route).refused(403, "Host")
		}
	}
	for _, host := range []string{"other.example", "localhost.other.example", "127.0.0.1.other.example"} {
		s.with("Host", host).get("/").refused(403, "Host")
	}
	for _, host := range []string{"localhost", "LOCALHOST:1", "[::1]:8080", "127.0.0.2"} {
		s.with("Host", host).get("/v1/whoami").is(200).has(`"auth":false`)
	}
	s.with("Origin", s.http.URL).start("echo", "")
	s.with("Sec-Fetch-Site", "same-origin").start("echo", "")
	s.with("Sec-Fetch-Site", "cross-site").get("/runs/linked").is(200)
	require.Empty(t, s.with("Origin", "https://other.example").do(http.MethodOptions, "/v1/flows", "").is(405).header.Get("Access-Control-Allow-Origin"))

	proxied := serve(t, s.braid, api.Config{Tokens: tokens}).as("vera").with("Host", "braid.example")
	proxied.get("/v1/runs").is(200)
	proxied.with("Origin", "https://other.example").get("/v1/runs").refused(403, "another site")
}

func TestListeningElsewhereNeedsTokens(t *testing.T) {
	t.Parallel()
	client := open(t, api.Config{}).braid.Client
	// New only reads the address; nothing listens on it.
	for _, listen := range []string{":8080", "0.0.0.0:8080", "[::]:8080", "192.0.2.1:80", "braid.example:80"} {
		_, err := api.New(api.Config{Client: client, Listen: listen, Webhooks: []api.Webhook{{Event: "a", Secret: hookSecret}}})
		require.ErrorContains(t, err, "give tokens", listen)
		_, err = api.New(api.Config{Client: client, Listen: listen, Tokens: tokens})
		require.NoError(t, err)
	}
	for _, listen := range []string{"localhost:0", "[::1]:1"} {
		_, err := api.New(api.Config{Client: client, Listen: listen})
		require.NoError(t, err)
	}
	_, err := api.New(api.Config{Client: client, Listen: "8080"})
	require.ErrorContains(t, err, "not an address")
}
