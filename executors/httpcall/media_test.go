package httpcall_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func TestADownloadIsSentOnAsItCame(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, engine.Config{})
	for contentType, content := range map[string]string{
		"image/png":                           "\x89PNG\r\n\x1a\n\x00",
		"application/pdf; charset=iso-8859-1": "%PDF-1.7\n%\xe2\xe3\xcf\xd3",
		"application/pdf; charset=utf-16":     "%PDF-1.7\n",
		"application/octet-stream":            "\ufeffsome\ntext",
		"text/csv; charset=iso-8859-1":        "caf\xe9",
		"text/plain; charset=utf-16":          "\xfe\xff\x00h\x00i",
		"text/plain":                          "iVBORw==",
	} {
		url, requests := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			_, _ = io.WriteString(w, content)
		})
		b.MustEnd(b.MustStart(b.MustDeploy(fmt.Sprintf(`
flow: relay
nodes:
  get: {type: http, ref: %q}
  put: {needs: get, type: http, ref: %[1]q, with: {headers: {Content-Type: %q}, body: "${nodes.get.body}"}}
`, url, contentType)), nil), wire.Completed)
		<-requests
		require.Equal(t, content, (<-requests).body, contentType)
	}
}

func TestARequestIsWrittenInItsCharset(t *testing.T) {
	t.Parallel()
	url, requests := serve(t, silent)
	send := func(contentType, body string) error {
		_, err := execute(t, url, fmt.Sprintf(`{"headers":{"Content-Type":%q},"body":%s}`, contentType, body))
		return err
	}
	for _, c := range []struct{ contentType, body, want string }{
		{"text/xml; charset=ISO-8859-1", `"<é/>"`, "<\xe9/>"},
		{"application/json; charset=windows-1252", `["€"]`, "[\"\x80\"]"},
		{"application/x-www-form-urlencoded; charset=shift_jis", `{"a":"日本&"}`, "a=%93%FA%96%7B%26"},
		{"application/x-www-form-urlencoded; charset=latin1", `"a=%E9&b=é"`, "a=%E9&b=%E9"},
		{"text/plain; charset=utf8", `"é"`, "é"},
		{"application/octet-stream", `1234`, "1234"},
	} {
		require.NoError(t, send(c.contentType, c.body))
		require.Equal(t, c.want, (<-requests).body)
	}
	requirePermanent(t, send("text/plain; charset=iso-8859-1", `"€"`), "the charset iso-8859-1 lacks")
	requirePermanent(t, send("text/plain; charset=elvish", `"é"`), `"elvish" is not known`)
	require.Empty(t, requests)
}

func TestAResponseIsDecompressedWhoeverAskedForIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		coding string
		pack   func(io.Writer) io.WriteCloser
	}{
		{"gzip", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }},
		{"deflate", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }},
		{"deflate", func(w io.Writer) io.WriteCloser { packer, _ := flate.NewWriter(w, 1); return packer }},
		{"br", func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) }},
		{"zstd", func(w io.Writer) io.WriteCloser { packer, _ := zstd.NewWriter(w); return packer }},
	} {
		var packed bytes.Buffer
		packer := c.pack(&packed)
		_, _ = io.WriteString(packer, "plain words")
		require.NoError(t, packer.Close())
		url, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", c.coding)
			_, _ = w.Write(packed.Bytes())
		})
		for method, want := range map[string]any{"GET": "plain words", "HEAD": nil} {
			response, err := execute(t, url, fmt.Sprintf(`{"method":%q,"headers":{"Accept-Encoding":%q}}`, method, c.coding))
			require.NoError(t, err)
			require.Equal(t, want, response.Body, c.coding)
		}
	}
}
