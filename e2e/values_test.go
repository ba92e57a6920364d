package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// largeText takes three messages of NATS, no two of them alike.
var largeText = strings.Repeat("0123456789.", 200_000)

const (
	relayFlow = `flow: relay
triggers: [{event: large}]
nodes:
  work: {type: tally, with: {text: "${input.text}"}}
  page: {type: http, ref: "${input.url}"}
  child: {needs: work, type: flow, ref: copy, with: {text: "${nodes.work.text}"}}
  gate: {type: wait, with: {signal: go}}
output: ["${nodes.child}", "${nodes.page.body.text}", "${nodes.gate.text}"]`
	copyFlow = "flow: copy\nnodes: {a: {type: set, with: {text: '${input.text}'}}}\noutput: ${nodes.a.text}"
	holdFlow = "flow: hold\nnodes: {gate: {type: wait, with: {signal: go}}}\noutput: ${input.text}"
)

func firstRun(t *testing.T, b *testbed.Braid, flow string) string {
	t.Helper()
	var runs []wire.Run
	testbed.Eventually(t, flow+" has started", func() bool {
		runs, _, _ = b.Runs(t.Context(), wire.RunFilter{Flow: flow})
		return len(runs) > 0
	})
	return runs[0].ID
}

func requireOutput(t *testing.T, run *wire.Run, want any) {
	t.Helper()
	encoded, err := json.Marshal(want)
	require.NoError(t, err)
	require.True(t, string(encoded) == string(run.Output), "the output has %d bytes of %d", len(run.Output), len(encoded))
}

// hold starts a run that keeps a large input until release is called.
func hold(t *testing.T, b *testbed.Braid) (release func(*testbed.Braid)) {
	id := b.MustStart(b.MustDeploy(holdFlow), map[string]string{"text": largeText})
	return func(b *testbed.Braid) {
		require.NoError(t, b.Signal(t.Context(), id, "go", nil))
		requireOutput(t, b.MustEnd(id, wire.Completed), largeText)
	}
}

func TestLargeValuesTakeEveryPathAndStayOutOfRedis(t *testing.T) {
	t.Parallel()
	config, _, redis := outsideServers(t)
	config, _ = withTally(config)
	config.NoBuiltins = false
	b := testbed.Start(t, config)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"text": %q}`, largeText)
	}))
	defer service.Close()
	b.MustDeploy(copyFlow)
	b.MustDeploy(relayFlow)
	require.NoError(t, b.Emit(t.Context(), "large", map[string]string{"text": largeText, "url": service.URL}))
	id := firstRun(t, b, "relay")
	b.AwaitNode(id, "child", wire.Completed)
	b.Restart()
	require.NoError(t, b.Signal(t.Context(), id, "go", map[string]string{"text": largeText}))
	requireOutput(t, b.MustEnd(id, wire.Completed), []string{largeText, largeText, largeText})
	received, err := strconv.Atoi(redis.Client().InfoMap(t.Context(), "stats").Item("Stats", "total_net_input_bytes"))
	require.NoError(t, err)
	require.Less(t, received, len(largeText)/2)
}

func TestAFlowEmitsALargeEvent(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, engine.Config{})
	b.MustDeploy("flow: catcher\ntriggers: [{event: '>'}]\nnodes: {a: {type: set}}\noutput: ${input.text}")
	thrower := b.MustDeploy(`<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:f="http://flowable.org/bpmn">
<signal id="s" name="thrown"/><process id="thrower" isExecutable="true">
<startEvent id="start"/><sequenceFlow id="f" sourceRef="start" targetRef="throw"/>
<intermediateThrowEvent id="throw"><signalEventDefinition signalRef="s">
<extensionElements><f:in source="text" target="text"/></extensionElements></signalEventDefinition></intermediateThrowEvent></process></definitions>`)
	b.MustStart(thrower, map[string]string{"text": largeText})
	requireOutput(t, b.MustEnd(firstRun(t, b, "catcher"), wire.Completed), largeText)

	broken := &nats.Msg{Subject: "braid.events.cut", Data: []byte("{}"), Header: nats.Header{protocol.HeaderParts: {"999"}}}
	_, err := b.Link().JetStream.PublishMsg(t.Context(), broken)
	require.NoError(t, err)
	testbed.Eventually(t, "only the event that lacks a part is refused", func() bool {
		refusals, _, _ := b.Refusals(t.Context(), wire.Page{})
		return len(refusals) == 1 && strings.Contains(refusals[0].Reason, "names a part that is not there")
	})
}

func TestTheEmbeddedServerTakesALargeEventWhole(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, engine.Config{})
	flow := b.MustDeploy("flow: sizes\ntriggers: [{event: plain}]\nnodes: {a: {type: set}}")
	// The first is more than a router asks for at once.
	for _, text := range []string{strings.Repeat(largeText, 4), "small"} {
		_, err := b.Link().JetStream.Publish(t.Context(), "braid.events.plain", fmt.Appendf(nil, `{"text": %q}`, text))
		require.NoError(t, err)
	}
	testbed.Eventually(t, "both have run", func() bool { return countRuns(t, b, flow, wire.Completed) == 2 })
}

func objectsIn(t *testing.T, config engine.Config) (paths []string) {
	t.Helper()
	root := filepath.Join(config.DataDir, "files", "braid", "records")
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func TestLargeRecordsGoOnceNoReplayNeedsThem(t *testing.T) {
	t.Parallel()
	config := shortMargin(engine.Config{DataDir: t.TempDir(), Redis: testbed.StartRedis(t).URL, Retention: time.Second})
	b := testbed.Start(t, config)
	releaseFirst := hold(t, b)
	held := objectsIn(t, config)
	require.NotEmpty(t, held)
	hold(t, b)(b)
	testbed.Eventually(t, "only the open run's objects are left", func() bool { return len(objectsIn(t, config)) == len(held) })
	b.Restart()
	releaseFirst(b)
	testbed.Eventually(t, "no object is left", func() bool { return len(objectsIn(t, config)) == 0 })
}

func TestALostObjectFailsOnlyItsRun(t *testing.T) {
	t.Parallel()
	config := engine.Config{DataDir: t.TempDir(), Redis: testbed.StartRedis(t).URL}
	b := testbed.Start(t, config)
	id := b.MustStart(b.MustDeploy(holdFlow), map[string]string{"text": largeText})
	lost := objectsIn(t, config)
	require.Len(t, lost, 1)
	release := hold(t, b)
	require.NoError(t, os.Truncate(lost[0], 100))
	b.Restart()
	_ = b.Signal(t.Context(), id, "go", nil) // it may be refused, if it is what finds the damage
	run, err := b.Wait(t.Context(), id)
	require.NoError(t, err)
	require.Equal(t, wire.Failed, run.Status)
	require.Contains(t, run.Error, filepath.Base(lost[0])+": it is corrupt")
	release(b)
}

func TestFilesChangePlaceOnlyIfNoneIsLost(t *testing.T) {
	bucket := testbed.StartS3(t)
	config := engine.Config{DataDir: t.TempDir(), Redis: testbed.StartRedis(t).URL}
	require.NoError(t, testbed.Start(t, config).Close())
	inS3 := config
	inS3.Files = bucket
	b := testbed.Start(t, inS3)
	release := hold(t, b)
	require.NoError(t, b.Close())
	require.Empty(t, objectsIn(t, config))

	require.Contains(t, startRefused(t, config), "are kept in s3://braid")
	require.ErrorContains(t, engine.Recover(t.Context(), config), "are kept in s3://braid")
	require.Contains(t, startRefused(t, engine.Config{Files: bucket}), "belong to another log")
	require.Contains(t, startRefused(t, engine.Config{Files: os.TempDir()}), "--files is s3://BUCKET")
	release(testbed.Start(t, inS3))
}
