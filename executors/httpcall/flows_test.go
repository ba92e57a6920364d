package httpcall_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func start(b *testbed.Braid, ref, keys string, input any) string {
	return b.MustStart(b.MustDeploy(fmt.Sprintf("flow: caller\nnodes:\n  call: {type: http, ref: %q, %s}\noutput: ${nodes.call.body}", ref, keys)), input)
}

func TestARetryWaitsAsToldAndKeepsItsKey(t *testing.T) {
	t.Parallel()
	url, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Braid-Attempt") == "1" {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_, _ = io.Copy(w, r.Body)
	})
	b := testbed.Start(t, engine.Config{})
	const data = `[9007199254740993,20270102,[],{},"no","on","007","1e3"]`
	input := json.RawMessage(`{"id":"a/../b?x=1#y","data":` + data + `}`)
	run := b.MustEnd(start(b, url+"/c/${input.id}/refresh", `with: {body: "${input.data}"}, retry: {delay: 1ms}`, input), wire.Completed)
	require.Equal(t, data, string(run.Output))
	first, second := <-requests, <-requests
	require.Equal(t, "/c/a%2F..%2Fb%3Fx%3D1%23y/refresh", first.RequestURI)
	require.GreaterOrEqual(t, second.at.Sub(first.at), time.Second)
	require.Contains(t, first.Header.Get("Idempotency-Key"), run.ID)
	require.Equal(t, first.Header.Get("Idempotency-Key"), second.Header.Get("Idempotency-Key"))
}

func TestATimeoutEndsTheCall(t *testing.T) {
	t.Parallel()
	url, _ := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	b := testbed.Start(t, engine.Config{})
	require.Contains(t, b.MustEnd(start(b, url, "timeout: 100ms, retry: {attempts: 1}", nil), wire.Failed).Nodes["call"].Error, "timed out")
}

func TestACallbackWaitsForItsReport(t *testing.T) {
	t.Parallel()
	url, requests := serve(t, silent)
	b := testbed.Start(t, engine.Config{PublicURL: "https://braid.example/"})
	id := start(b, url, "with: {mode: callback}", nil)
	b.AwaitNode(id, "call", wire.Waiting)
	r := <-requests
	require.Equal(t, "https://braid.example/v1/tasks/complete", r.Header.Get("Braid-Callback-Url"))
	require.NoError(t, b.Complete(t.Context(), r.Header.Get("Braid-Task-Token"), map[string]int{"body": 7}))
	require.Equal(t, "7", string(b.MustEnd(id, wire.Completed).Output))
}

func TestEchoedSecretsAreMasked(t *testing.T) {
	const secret = `correct horse/"battery"`
	t.Setenv("BRAID_SECRET_KEY", secret)
	url, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Braid-Attempt") == "1" {
			w.WriteHeader(http.StatusBadGateway)
		}
		body, _ := io.ReadAll(r.Body)
		_ = json.NewEncoder(w).Encode([]string{r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("X-Key"), string(body)})
	})
	b := testbed.Start(t, engine.Config{})
	ref := strings.Replace(url, "://", "://me:${secrets.KEY}@", 1) + "/${secrets.KEY}"
	run := b.MustEnd(start(b, ref, `with: {query: {k: "${secrets.KEY}"}, headers: {X-Key: "${secrets.KEY}"}, body: ["${secrets.KEY}"]}, retry: {delay: 1ms}`, nil), wire.Completed)
	r := <-requests
	_, password, _ := r.BasicAuth()
	require.Equal(t, []string{secret, "/" + secret, secret}, []string{password, r.URL.Path, r.URL.Query().Get("k")})
	require.JSONEq(t, `["/***?k=***","Basic bWU6***","***","[\"***\"]"]`, string(run.Output))
	history, err := b.History(t.Context(), wire.HistoryQuery{Run: run.ID})
	require.NoError(t, err)
	all, err := json.Marshal(history)
	require.NoError(t, err)
	require.Contains(t, string(all), "502 Bad Gateway")
	require.NotContains(t, string(all), "horse")
}

func TestANamedConnectionOverTLS(t *testing.T) {
	t.Setenv("BRAID_SECRET_CRM", "correct-horse")
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("X-Tenant"), " ", r.Header.Get("Authorization") == "Bearer correct-horse")
	}))
	defer server.Close()
	dir := t.TempDir()
	file := filepath.Join(dir, "connections.yaml")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `connections: {crm: {type: http, url: "%s/v1", token: "${secrets.CRM}", headers: {X-Tenant: 7}, tls: {ca: ca.pem}}}`, server.URL), 0o600))
	b := testbed.Start(t, engine.Config{Connections: file})
	run := b.MustEnd(start(b, "/customers/${input.id}", "with: {connection: crm, headers: {x-tenant: 8}}", map[string]any{"id": "a/b"}), wire.Completed)
	require.Equal(t, `"/v1/customers/a%2Fb 7 true"`, string(run.Output))
}

func TestAProgramsOwnExecutorWins(t *testing.T) {
	t.Parallel()
	url, requests := serve(t, silent)
	own := executors.Func(func(context.Context, *executors.Task) (any, error) { return map[string]string{"body": "own"}, nil })
	b := testbed.Start(t, engine.Config{Executors: map[string]executors.Executor{"http": own}})
	require.Equal(t, `"own"`, string(b.MustEnd(start(b, url, "", nil), wire.Completed).Output))
	require.Empty(t, requests)
}

func TestNoBuiltinsLeavesTheTaskToAnotherProcess(t *testing.T) {
	t.Parallel()
	url, _ := serve(t, silent)
	b := testbed.Start(t, engine.Config{NoBuiltins: true})
	require.Contains(t, b.MustEnd(start(b, url, "queue_timeout: 200ms, retry: {attempts: 1}", nil), wire.Failed).Nodes["call"].Error, "worker")
	id := start(b, url, "", nil)
	testbed.Start(t, engine.Config{NATS: b.NATSURL, NoScheduler: true})
	b.MustEnd(id, wire.Completed)
}
