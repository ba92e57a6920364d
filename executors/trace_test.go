package executors_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	publishersTrace = "0af7651916cd43dd8448eb211c80319c"
	publishersSpan  = "b7ad6b7169203331"
	published       = "00-" + publishersTrace + "-" + publishersSpan + "-01"
)

// traced returns a way to run, by an event, a flow of a job, an http and an mq node. It gives the traceparent that each saw.
func traced(t *testing.T) func(traceparent string) map[string]string {
	t.Setenv("BRAID_SECRET_KEY", "correct-horse")
	seen := make(chan [2]string, 3)
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { seen <- [2]string{"call", r.Header.Get("traceparent")} }))
	t.Cleanup(service.Close)
	job := executors.Func(func(ctx context.Context, task *executors.Task) (any, error) {
		if task.Attempt == 1 {
			return nil, fmt.Errorf("refused %s", task.With)
		}
		seen <- [2]string{"work", executors.Traceparent(ctx)}
		return nil, nil
	})
	b := testbed.Start(t, engine.Config{Executors: map[string]executors.Executor{jobType: job}})
	_, err := b.Link().Conn.Subscribe("accounts", func(msg *nats.Msg) {
		seen <- [2]string{"send", msg.Header.Get("traceparent")}
		_ = msg.Respond(nil)
	})
	require.NoError(t, err)
	b.MustDeploy(`
flow: traced
triggers: [{event: go}]
nodes:
  work: {type: job, with: "${secrets.KEY}", retry: {delay: 1ms}}
  call: {needs: work, type: http, ref: "` + service.URL + `/${secrets.KEY}"}
  send: {needs: call, type: mq, ref: accounts, with: {mode: request}}
`)
	return func(traceparent string) map[string]string {
		require.NoError(t, b.Link().Conn.PublishMsg(&nats.Msg{Subject: "braid.events.go", Header: nats.Header{"traceparent": {traceparent}}}))
		byNode := map[string]string{}
		for range 3 {
			pair := receive(t, seen)
			byNode[pair[0]] = pair[1]
		}
		runs, _, err := b.Runs(t.Context(), wire.RunFilter{})
		require.NoError(t, err)
		for _, run := range runs {
			b.MustEnd(run.ID, wire.Completed)
		}
		return byNode
	}
}

// oneTrace returns the id of the trace that all nodes were in.
func oneTrace(t *testing.T, byNode map[string]string) string {
	require.Regexp(t, `^00-[0-9a-f]{32}-[0-9a-f]{16}-0[0-3]$`, byNode["work"])
	id := byNode["work"][3:35]
	require.Contains(t, byNode["call"], id)
	require.Contains(t, byNode["send"], id)
	return id
}

func TestWithoutAnSDKTheTraceIsPassedOn(t *testing.T) {
	run := traced(t)
	require.Equal(t, map[string]string{"work": published, "call": published, "send": published}, run(published))
	require.NotEqual(t, oneTrace(t, run("")), oneTrace(t, run("malformed")))
}

func record(t *testing.T, sampler sdk.Sampler) *tracetest.InMemoryExporter {
	exporter, before := tracetest.NewInMemoryExporter(), otel.GetTracerProvider()
	otel.SetTracerProvider(sdk.NewTracerProvider(sdk.WithSyncer(exporter), sdk.WithSampler(sdk.ParentBased(sampler))))
	t.Cleanup(func() { otel.SetTracerProvider(before) })
	return exporter
}

func TestEachAttemptIsASpanOfThePublishersTrace(t *testing.T) {
	exporter := record(t, sdk.AlwaysSample())
	run := traced(t)
	byNode := run(published)
	spans := exporter.GetSpans()
	require.Len(t, spans, 4)
	require.Equal(t, sdk.Status{Code: codes.Error, Description: `refused "***"`}, spans[0].Status)
	for i, node := range []string{"work", "call", "send"} {
		span := spans[i+1]
		require.Equal(t, "traced/"+node, span.Name)
		require.Equal(t, publishersSpan, span.Parent.SpanID().String())
		require.Equal(t, "00-"+publishersTrace+"-"+span.SpanContext.SpanID().String()+"-01", byNode[node])
		require.Equal(t, codes.Unset, span.Status.Code)
		require.NotContains(t, fmt.Sprint(span.Attributes), "horse")
	}

	exporter.Reset()
	derived := oneTrace(t, run(""))
	require.Len(t, exporter.GetSpans(), 4)
	for _, span := range exporter.GetSpans() {
		require.Equal(t, derived, span.SpanContext.TraceID().String())
	}
}

func TestTheSamplerDecidesOnARunWithNoTrace(t *testing.T) {
	exporter := record(t, sdk.NeverSample())
	oneTrace(t, traced(t)(""))
	require.Empty(t, exporter.GetSpans())
}

func TestAChildRunStaysInTheTrace(t *testing.T) {
	b := startEngine(t)
	startWorker(t, b, executors.Config{}, 1, func(ctx context.Context, _ *executors.Task) (any, error) { return executors.Traceparent(ctx), nil })
	b.MustDeploy(oneNode("child", ""))
	parent := b.MustDeploy(`{flow: parent, nodes: {a: {type: flow, ref: child}}, output: "${nodes.a}"}`)
	run, err := b.Run(client.WithTrace(t.Context(), published), client.Start{Flow: parent})
	require.NoError(t, err)
	require.Contains(t, string(run.Output), publishersTrace)
}
