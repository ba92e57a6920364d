// Package tracing exports the spans of workers to an OpenTelemetry collector.
package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// Start sets the global tracer provider from the standard OTEL_* variables. It does nothing unless
// they give an OTLP endpoint or ask for the otlp exporter. Shutdown sends the spans that remain.
func Start(ctx context.Context) (shutdown func(context.Context) error, err error) {
	chosen := os.Getenv("OTEL_TRACES_EXPORTER")
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"),
		chosen == "none",
		chosen == "" && otlpSetting("ENDPOINT") == "":
		return func(context.Context) error { return nil }, nil
	case chosen != "" && chosen != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is otlp or none, not %q", chosen)
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "braid")),
		resource.WithTelemetrySDK(),
		resource.WithFromEnv(),
	)
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := newExporter(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot set up the export of traces: %w", err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))
	otel.SetTracerProvider(provider)
	otel.SetTextMapPropagator(propagation.TraceContext{})
	return provider.Shutdown, nil
}

func newExporter(ctx context.Context) (sdk.SpanExporter, error) {
	// The exporters take an address with no scheme for one with no host, and would drop every span.
	if endpoint := strings.TrimSpace(otlpSetting("ENDPOINT")); endpoint != "" && !strings.Contains(endpoint, "://") {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT is a URL that begins with http:// or https://")
	}
	switch protocol := otlpSetting("PROTOCOL"); protocol {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is http/protobuf or grpc, not %q", protocol)
	}
}

func otlpSetting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}
