package executors

import (
	"context"
	"crypto/sha256"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/braidflow/braid/runtime/wire"
)

const traceHeader = "traceparent"

// untraced is the global provider until a program sets one.
var untraced = otel.GetTracerProvider()

// Traceparent returns the W3C header for a call that is made for the task of ctx. It needs no OpenTelemetry SDK.
func Traceparent(ctx context.Context) string {
	if task := Current(ctx); task != nil && !trace.SpanContextFromContext(ctx).IsValid() {
		parent := parentSpan(task)
		if !parent.IsValid() {
			sum := sha256.Sum256([]byte(task.Key))
			parent = parent.WithSpanID(trace.SpanID(sum[:8])).WithTraceFlags(trace.FlagsSampled)
		}
		ctx = trace.ContextWithSpanContext(ctx, parent)
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[traceHeader]
}

// parentSpan is the publisher's span. Without one, only the trace's id is set, from the run's,
// so that the sampler decides as for a root, and the same for all of the run's nodes.
func parentSpan(task *Task) trace.SpanContext {
	carrier := propagation.MapCarrier{traceHeader: task.Trace}
	extracted := propagation.TraceContext{}.Extract(context.Background(), carrier)
	if parent := trace.SpanContextFromContext(extracted); parent.IsValid() {
		return parent
	}
	sum := sha256.Sum256([]byte(task.Run))
	return trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID(sum[:16])})
}

// startSpan begins an attempt's span, if the program traces at all.
func (a *attempt) startSpan(ctx context.Context) context.Context {
	provider := otel.GetTracerProvider()
	if provider == untraced {
		return ctx
	}
	task := a.task
	attributes := trace.WithAttributes(
		attribute.String("braid.flow", task.Flow),
		attribute.String("braid.run", task.Run),
		attribute.String("braid.node", task.Node),
		attribute.String("braid.type", task.Type),
		attribute.Int("braid.attempt", task.Attempt),
	)
	tracer := provider.Tracer("github.com/braidflow/braid/executors")
	ctx = trace.ContextWithRemoteSpanContext(ctx, parentSpan(task))
	ctx, a.span = tracer.Start(ctx, task.Flow+"/"+task.Node, trace.WithSpanKind(trace.SpanKindConsumer), attributes)
	return ctx
}

func (a *attempt) endSpan(report *wire.Report) {
	if a.span == nil {
		return
	}
	if report.Error != "" {
		a.span.SetStatus(codes.Error, report.Error)
	}
	a.span.End()
}
