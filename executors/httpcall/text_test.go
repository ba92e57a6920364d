package httpcall_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func TestAValueStaysInItsPlaceInABodyOfText(t *testing.T) {
	t.Parallel()
	bodies := make(chan string, 1)
	url, _ := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
	})
	b := testbed.Start(t, engine.Config{})
	input := map[string]any{"x": `a", "admin": "&b=1`, "n": 1.5}
	const document = `body: '{"note": "${input.x}", "n": ${input.n}, "x": ${input.x}, "none": ${input.none}}'`
	const escaped = `{"note": "a\", \"admin\": \"\u0026b=1", "n": 1.5, "x": "a\", \"admin\": \"\u0026b=1", "none": null}`
	for with, want := range map[string]string{
		`headers: {content-type: "application/vnd.api+json; charset=utf-8"}, ` + document:  escaped,
		`headers: {Content-Type: "${'application/json'}"}, ` + document:                    escaped,
		`headers: {Content-Type: application/x-www-form-urlencoded}, body: 'a=${input.x}'`: `a=a%22%2C%20%22admin%22%3A%20%22%26b%3D1`,
		`headers: {Content-Type: text/plain}, body: '["${input.x}"]'`:                      `["a", "admin": "&b=1"]`,
		`body: '[${input.n}] ${input.x}'`:                                                  `[1.5] a", "admin": "&b=1`,
	} {
		b.MustEnd(start(b, url, "with: {"+with+"}", input), wire.Completed)
		require.Equal(t, want, <-bodies, with)
	}
}
