package sources_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/sources"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	password    = "correct-horse"
	traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
)

func TestMain(m *testing.M) {
	os.Setenv("BRAID_SECRET_BROKER", password)
	os.Setenv("BRAID_SECRET_WRONG", "wrong-horse")
	m.Run()
}

// A broker has a place called "orders", which a connection called "broker" reaches.
type broker struct {
	// connection and source are the keys for the file.
	connection, source string
	// put sends a message with traceparent, and with the producer's id, if there is one.
	put func(id, body string)
	// rewind makes the broker deliver again all that it has, if it can.
	rewind func()
}

type rig struct {
	*testbed.Braid
	t      *testing.T
	logger *zap.Logger
	logs   *observer.ObservedLogs
}

func writeFile(t *testing.T, format string, args ...any) string {
	path := filepath.Join(t.TempDir(), "connections.yaml")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	return path
}

func startRig(t *testing.T, file string) rig {
	core, logs := observer.New(zap.WarnLevel)
	logger := zap.New(core)
	r := rig{testbed.Start(t, engine.Config{Connections: file, Logger: logger}), t, logger, logs}
	r.MustDeploy("flow: listener\ntriggers: [{event: order.placed}]\nnodes: {a: {type: job}}")
	return r
}

func (b broker) target(t *testing.T) rig {
	return startRig(t, writeFile(t, "connections: {broker: {%s}}", b.connection))
}

func (b broker) file(t *testing.T) string {
	return writeFile(t, "connections: {broker: {%s}}\nsources: [{connection: broker, event: order.placed, %s}]", b.connection, b.source)
}

// read runs the broker's source until stop is called.
func (r rig) read(b broker) (stop func()) {
	file, err := connections.Load(b.file(r.t))
	require.NoError(r.t, err)
	set, err := sources.New(r.Link(), file, r.logger)
	require.NoError(r.t, err)
	set.MaxBytes = 2 << 20
	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan error, 1)
	go func() { done <- set.Run(ctx) }()
	return func() { cancel(); require.NoError(r.t, <-done) }
}

func (r rig) send(ref, with string, status wire.Status) wire.Node {
	flow := r.MustDeploy(fmt.Sprintf("flow: sender\nnodes: {send: {type: mq, ref: %s, retry: {delay: 10ms}, with: {connection: broker, %s}}}", ref, with))
	return r.MustEnd(r.MustStart(flow, nil), status).Nodes["send"]
}

// started waits until an event has started a run, and returns the inputs of all the runs.
func (r rig) started(last string) (inputs []string) {
	testbed.Eventually(r.t, last+" has started a run", func() bool {
		runs, _, err := r.Runs(r.t.Context(), wire.RunFilter{Flow: "listener"})
		require.NoError(r.t, err)
		inputs = nil
		for _, run := range runs {
			inputs = append(inputs, string(r.MustGet(run.ID).Input))
		}
		return slices.Contains(inputs, last)
	})
	return inputs
}

func (r rig) awaitLog(text string) {
	testbed.Eventually(r.t, "the log says "+text, func() bool { return strings.Contains(fmt.Sprint(r.logs.All()), text) })
}

// noticesOutage ends the broker under a source that is reading.
func (r rig) noticesOutage(b broker, end func(), complaint string) {
	defer r.read(b)()
	b.put("", `{"id":"before"}`)
	r.started(`{"id":"before"}`)
	end()
	r.awaitLog(complaint)
}

// limitEvents makes Braid's event stream refuse messages over a size.
func (r rig) limitEvents(size int32) {
	stream, err := r.Link().JetStream.Stream(r.t.Context(), r.Link().Namespace.EventStream())
	require.NoError(r.t, err)
	config := stream.CachedInfo().Config
	config.MaxMsgSize = size
	_, err = r.Link().JetStream.UpdateStream(r.t.Context(), config)
	require.NoError(r.t, err)
}

// testBroker checks what holds for every kind of broker, as a target and as a source.
func testBroker(t *testing.T, b broker) {
	r := b.target(t)
	const sent, kept, later, repeated, twin = `{"id":9007199254740993}`, `{"id":"kept"}`, `{"id":"later"}`, `{"id":"repeated"}`, `{"id":"twin"}`
	r.send("orders", "body: "+sent, wire.Completed)
	stop := r.read(b)
	r.started(sent)

	// A message that could not be stored stays with the broker, and keeps its place in the line.
	r.limitEvents(1)
	b.put("", kept)
	r.awaitLog("an event was not stored")
	stop()
	r.limitEvents(-1)
	b.put("", later)
	stop = r.read(b)
	require.Contains(t, r.started(later), kept)
	tasks, err := r.Fetch(t.Context(), client.Fetch{Type: "job", Max: 3})
	require.NoError(t, err)
	require.Equal(t, traceparent, tasks[2].Trace)

	// Unusable messages are shown and block nothing; a producer's id counts once; equal bodies without one count each.
	b.put("", "not JSON")
	b.put("", `"`+strings.Repeat("x", 2<<20)+`"`)
	large := `{"id":"` + strings.Repeat("x", 1<<20) + `"}`
	b.put("", large)
	b.put("the-id", repeated)
	b.put("the-id", repeated)
	b.put("", twin)
	b.put("", twin)
	b.put("", `{"id":"last"}`)
	want := []string{sent, kept, later, large, repeated, twin, twin, `{"id":"last"}`}
	require.ElementsMatch(t, want, r.started(`{"id":"last"}`))
	refusals, _, err := r.Refusals(t.Context(), wire.Page{})
	require.NoError(t, err)
	require.Len(t, refusals, 2)
	require.Contains(t, fmt.Sprintf("%s %s", refusals[0].Data, refusals[1].Data), "too large to be an event")
	stop()

	// A second delivery starts nothing.
	if b.rewind != nil {
		b.rewind()
		stop = r.read(b)
		b.put("", `{"id":"after"}`)
		require.ElementsMatch(t, append(want, `{"id":"after"}`), r.started(`{"id":"after"}`))
		stop()
	}

	// An engine runs the file's sources, and they go on from what was acknowledged.
	next := startRig(t, b.file(t))
	b.put("", `{"id":"next"}`)
	require.NotContains(t, next.started(`{"id":"next"}`), kept)
	require.NoError(t, next.Close())

	b.connection = strings.Replace(b.connection, "secrets.BROKER", "secrets.WRONG", 1)
	stranger := startRig(t, b.file(t))
	stranger.awaitLog("an event source has failed")
	require.NotContains(t, fmt.Sprint(stranger.logs.All()), "horse")
}

func TestABadEventNameStopsTheStart(t *testing.T) {
	file := writeFile(t, `{connections: {a: {type: nats, url: "nats://a.example"}}, sources: [{connection: a, stream: s, event: "a.*"}]}`)
	_, err := engine.Start(t.Context(), engine.Config{Connections: file})
	require.ErrorContains(t, err, "source 1 of the file of connections")
}
