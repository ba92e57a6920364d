package speed

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
)

var small = map[string]any{"id": 7, "tier": "gold"}

// loneAndBusy measures with one run open, which gives the latency, and with many.
func loneAndBusy(b *testing.B, measure func(b *testing.B, atOnce int)) {
	for _, atOnce := range []int{1, open} {
		b.Run(fmt.Sprint("open=", atOnce), func(b *testing.B) { measure(b, atOnce) })
	}
}

func connect(b *testing.B, braid *testbed.Braid) *nats.Conn {
	conn, err := nats.Connect(braid.NATSURL)
	require.NoError(b, err)
	b.Cleanup(conn.Close)
	return conn
}

func BenchmarkStartsFromGo(b *testing.B) {
	loneAndBusy(b, func(b *testing.B, atOnce int) {
		braid := startWithFuncs(b)
		drive(b, braid, atOnce, 4, always(braid.MustDeploy(diamond("d", echo)), small))
	})
}

func BenchmarkStartsByEvent(b *testing.B) {
	loneAndBusy(b, func(b *testing.B, atOnce int) {
		braid := startWithFuncs(b)
		braid.MustDeploy(diamond("d", echo) + "triggers: [{event: changed}]")
		conn, completed := connect(b, braid), make(chan *nats.Msg, atOnce)
		_, err := conn.ChanSubscribe("braid.runs.d.completed", completed)
		require.NoError(b, err)
		b.ResetTimer()
		inParallel(b, atOnce, func(i int) error {
			_, err := conn.Request("braid.events.changed", fmt.Appendf(nil, `{"id": %d}`, i), testbed.Patience)
			if err == nil {
				<-completed
			}
			return err
		})
		report(b, 4)
	})
}

func BenchmarkWorkerProcess(b *testing.B) {
	loneAndBusy(b, func(b *testing.B, atOnce int) {
		braid, worker := start(b, nil, 0), exec.CommandContext(b.Context(), os.Args[0])
		worker.Env = append(os.Environ(), workerURL+"="+braid.NATSURL)
		require.NoError(b, worker.Start())
		b.Cleanup(func() { _ = worker.Wait() })
		flow := braid.MustDeploy(diamond("d", echo))
		braid.MustEnd(braid.MustStart(flow, small), "completed")
		drive(b, braid, atOnce, 4, always(flow, small))
	})
}

func BenchmarkHTTPNodes(b *testing.B) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.Copy(w, r.Body)
	}))
	defer service.Close()
	loneAndBusy(b, func(b *testing.B, atOnce int) {
		braid := start(b, nil, 0)
		flow := braid.MustDeploy(diamond("d", `type: http, ref: "`+service.URL+`/${input.id}", with: {method: POST, body: "${input}"}`))
		drive(b, braid, atOnce, 4, always(flow, small))
	})
}

func BenchmarkMQNodes(b *testing.B) {
	for _, mode := range []string{"request", "publish"} {
		b.Run(mode, func(b *testing.B) {
			loneAndBusy(b, func(b *testing.B, atOnce int) {
				braid := start(b, nil, 0)
				_, err := connect(b, braid).Subscribe("request", func(msg *nats.Msg) { _ = msg.Respond(msg.Data) })
				require.NoError(b, err)
				_, err = braid.Link().JetStream.CreateStream(b.Context(), jetstream.StreamConfig{Name: "publish"})
				require.NoError(b, err)
				flow := braid.MustDeploy(diamond("d", fmt.Sprintf(`type: mq, ref: %s, with: {mode: %[1]s, body: "${input}"}`, mode)))
				drive(b, braid, atOnce, 4, always(flow, small))
			})
		})
	}
}
