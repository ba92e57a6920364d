package speed

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/local"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

var (
	syncMode = flag.String("sync", "interval", "when the log is fsynced")
	embedded = flag.Bool("embedded", false, "use the embedded store, and not Redis")
)

const (
	open = 200
	// workerURL makes the test binary a worker process.
	workerURL = "SPEED_WORKER_URL"
)

// ballast is as in cmd/braid.
var ballast = make([]byte, 64<<20)

func TestMain(m *testing.M) {
	if url := os.Getenv(workerURL); url != "" {
		if err := funcs().Serve(url); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		return
	}
	ballast[0] = 1
	m.Run()
}

func funcs() *local.Funcs {
	all := new(local.Funcs)
	local.Register(all, "echo", func(_ context.Context, with json.RawMessage) (json.RawMessage, error) { return with, nil })
	return all
}

// start starts an engine that runs the executors, on Redis unless the flags say otherwise.
func start(b *testing.B, byType map[string]executors.Executor, slots int) *testbed.Braid {
	config := engine.Config{DataDir: b.TempDir(), Sync: engine.Sync(*syncMode), Executors: byType, Slots: slots}
	if !*embedded {
		config.Redis = testbed.StartRedis(b, "--auto-aof-rewrite-percentage", "0").URL
	}
	return testbed.Start(b, config)
}

func startWithFuncs(b *testing.B) *testbed.Braid {
	return start(b, map[string]executors.Executor{local.Type: funcs()}, 0)
}

// diamond is a flow of four nodes that each have the keys in node.
func diamond(id, node string) string {
	return fmt.Sprintf(`
flow: %s
nodes:
  a: {%[2]s}
  b: {needs: a, %[2]s}
  c: {needs: a, %[2]s}
  d: {needs: [b, c], %[2]s}
`, id, node)
}

const echo = `type: func, ref: echo, with: "${input}"`

// inParallel calls do b.N times, some at once.
func inParallel(b *testing.B, atOnce int, do func(i int) error) {
	var group errgroup.Group
	var next atomic.Int64
	for range atOnce {
		group.Go(func() (err error) {
			for i := int(next.Add(1)); i <= b.N && err == nil; i = int(next.Add(1)) {
				err = do(i)
			}
			return err
		})
	}
	require.NoError(b, group.Wait())
}

// drive times b.N runs, which must complete.
func drive(b *testing.B, braid *testbed.Braid, atOnce, nodes int, next func(i int) client.Start) {
	b.ResetTimer()
	inParallel(b, atOnce, func(i int) error {
		run, err := braid.Run(b.Context(), next(i))
		if err == nil && run.Status != wire.Completed {
			return fmt.Errorf("a run is %s: %s", run.Status, run.Error)
		}
		return err
	})
	report(b, nodes)
}

func report(b *testing.B, nodes int) {
	b.StopTimer()
	b.ReportMetric(float64(b.N*nodes)/b.Elapsed().Seconds(), "nodes/s")
}

func always(flow string, input any) func(int) client.Start {
	return func(int) client.Start { return client.Start{Flow: flow, Input: input} }
}
