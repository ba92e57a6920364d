package workers_test

import (
	"bufio"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

const accessToken = "a-token-for-the-tests"

// A rig is a server that wants a token, and that fails the first call of each route.
type rig struct {
	*testbed.Braid
	t          *testing.T
	url, flow  string
	lostLeases atomic.Int32
}

func startRig(t *testing.T) *rig {
	r := &rig{t: t}
	r.Braid = testbed.Start(t, engine.Config{Observe: func(batch engine.Batch) {
		for _, sample := range batch.Samples {
			if sample.Outcome == "lost" {
				r.lostLeases.Add(1)
			}
		}
	}})
	routes, err := api.New(api.Config{Client: r.Client, Tokens: []api.Token{{Name: "counter", Token: accessToken, Role: api.Worker}}})
	require.NoError(t, err)
	var called sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, before := called.LoadOrStore(request.URL.Path, true); before {
			routes.ServeHTTP(w, request)
		} else if strings.HasSuffix(request.URL.Path, "/complete") {
			panic(http.ErrAbortHandler)
		} else {
			http.Error(w, "restarting", http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	source, err := os.ReadFile("flow.yaml")
	require.NoError(t, err)
	r.url, r.flow = server.URL, r.MustDeploy(string(source))
	return r
}

func (r *rig) count(text string, seconds int) string {
	return r.MustStart(r.flow, map[string]any{"text": text, "seconds": seconds})
}

// start returns the worker's process, and a way to wait until it has logged a text.
func (r *rig) start(command []string, token string) (*exec.Cmd, func(text string)) {
	ctx, cancel := context.WithTimeout(r.t.Context(), testbed.Patience)
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Env = append(os.Environ(), "BRAID_SERVER="+r.url, "BRAID_TOKEN="+token, "LEASE_SECONDS=3")
	log, err := process.StderrPipe()
	require.NoError(r.t, err)
	require.NoError(r.t, process.Start())
	r.t.Cleanup(func() { cancel(); _ = process.Wait() })
	lines := bufio.NewScanner(log)
	return process, func(text string) {
		for said := ""; !strings.Contains(lines.Text(), text); said += lines.Text() + "\n" {
			require.True(r.t, lines.Scan(), "the worker never said %q, but:\n%s", text, said)
		}
	}
}

func TestWorkers(t *testing.T) {
	for _, command := range [][]string{{"python3", "worker.py"}, {"node", "worker.mjs"}} {
		t.Run(command[0], func(t *testing.T) {
			t.Parallel()
			r := startRig(t)
			stranger, await := r.start(command, "not-the-right-token")
			await("401")
			require.Error(t, stranger.Wait(), "a refused token ends the worker")

			worker, await := r.start(command, accessToken)
			counted, empty, cancelled := r.count("naïve  词语\nthree", 0), r.count(" ", 0), r.count("endless", 3600)
			require.JSONEq(t, `{"words":3}`, string(r.MustEnd(counted, wire.Completed).Output))
			failed := r.MustEnd(empty, wire.Failed).Nodes["count"]
			require.Equal(t, "the text is empty", failed.Error)
			require.Equal(t, 1, failed.Attempts)

			// The worker can end only if it hears of the cancel, and the slow task outlasts its lease.
			r.AwaitNode(cancelled, "count", wire.Running)
			require.NoError(t, r.Cancel(t.Context(), cancelled))
			slow := r.count("slow", 4)
			r.AwaitNode(slow, "count", wire.Running)
			require.NoError(t, worker.Process.Signal(syscall.SIGTERM))
			await("draining")
			require.NoError(t, worker.Wait())
			require.Equal(t, wire.Completed, r.MustGet(slow).Status)
			require.Zero(t, r.lostLeases.Load())
		})
	}
}
