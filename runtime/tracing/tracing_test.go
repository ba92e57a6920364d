package tracing_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"

	"github.com/braidflow/braid/runtime/tracing"
)

func TestNothingIsSetUpUnlessAskedFor(t *testing.T) {
	before := otel.GetTracerProvider()
	for _, settings := range [][3]string{{"", "", ""}, {"otlp", "true", ""}, {"none", "", "http://collector.example"}} {
		t.Setenv("OTEL_TRACES_EXPORTER", settings[0])
		t.Setenv("OTEL_SDK_DISABLED", settings[1])
		t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", settings[2])
		t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "")
		shutdown, err := tracing.Start(t.Context())
		require.NoError(t, err)
		require.Same(t, before, otel.GetTracerProvider())
		require.NoError(t, shutdown(t.Context()))
	}
}

func TestAnUnknownSettingIsRefused(t *testing.T) {
	t.Setenv("OTEL_TRACES_EXPORTER", "zipkin")
	_, err := tracing.Start(t.Context())
	require.ErrorContains(t, err, "OTEL_TRACES_EXPORTER is otlp or none")
	t.Setenv("OTEL_TRACES_EXPORTER", "otlp")
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "udp")
	_, err = tracing.Start(t.Context())
	require.ErrorContains(t, err, "http/protobuf or grpc")
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "collector.example:4317")
	_, err = tracing.Start(t.Context())
	require.ErrorContains(t, err, "begins with http://")
}

func TestShutdownSendsTheSpansToTheCollector(t *testing.T) {
	received := make(chan string, 1)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- r.URL.Path + " " + string(body)
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv("OTEL_SERVICE_NAME", "refresher")
	shutdown, err := tracing.Start(t.Context())
	require.NoError(t, err)
	_, span := otel.Tracer("test").Start(t.Context(), "the-span")
	span.End()
	require.NoError(t, shutdown(t.Context()))
	require.Len(t, received, 1)
	require.Regexp(t, `(?s)^/v1/traces .*refresher.*the-span`, <-received)
}
