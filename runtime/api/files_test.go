package api_test

import (
	"fmt"
	"mime"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func (s site) upload(name, body string) wire.File {
	s.t.Helper()
	return read[wire.File](s.post("/v1/files?name="+url.QueryEscape(name), body).is(201))
}

func TestAFilePassesThroughARunAndIsReadInRanges(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, `{flow: pass, inputs: {report: {type: object, required: true}},
		nodes: {copy: {type: set, with: "${input.report}"}}, output: "${nodes.copy}"}`)
	body := strings.Repeat("0123456789", 300_000)
	file := s.with("Content-Type", "text/csv").upload("report.csv", body)
	value := protocol.MustMarshal(file)
	run := s.ended(s.start("pass", fmt.Sprintf(`{"input": {"report": %s}}`, value)), wire.Completed)
	require.JSONEq(t, string(value), string(run.Output))

	path := "/v1/files/" + file.ID
	whole := s.get(path).is(200)
	require.True(t, whole.body == body)
	require.Equal(t, "text/csv", whole.header.Get("Content-Type"))
	part := s.with("Range", "bytes=1023998-1024002").get(path).is(206)
	require.Equal(t, "89012", part.body)
	require.Equal(t, "bytes 1023998-1024002/3000000", part.header.Get("Content-Range"))
	require.Equal(t, "789", s.with("Range", "bytes=-3").get(path).is(206).body)
	s.with("Range", "bytes=3000000-").get(path).is(416)
	s.with("If-None-Match", `"`+file.SHA256+`"`).get(path).is(304)
	require.Equal(t, "3000000", s.do(http.MethodHead, path, "").is(200).header.Get("Content-Length"))

	require.Empty(t, s.get("/v1/files/"+s.upload("empty", "").ID).is(200).body)
	require.Equal(t, "image/png", s.upload("cat.png", "x").Type)
	s.get("/v1/files/"+file.SHA256).refused(404, "does not exist")
	s.get("/v1/files/"+strings.Repeat("A", 26)).refused(404, "missing")
	s.get("/v1/files").refused(405, "takes POST")
}

func TestAFileIsNeverAPageOfTheConsole(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{})
	for name, mediaType := range map[string]string{
		"page.html":                   "Text/HTML",
		"a\"; x=\"\\.svg":             "image/svg+xml",
		"é\r\nSet-Cookie: a=b":        "text/javascript",
		"../../<b>.txt":               "text/plain; a=\",text/html\"",
		"100% of nothing in the type": "???",
	} {
		file := s.with("Content-Type", mediaType).upload(name, "<script>alert(1)</script>")
		require.Equal(t, []string{name, mediaType}, []string{file.Name, file.Type})
		header := s.get("/v1/files/" + file.ID).is(200).header
		disposition, options, err := mime.ParseMediaType(header.Get("Content-Disposition"))
		require.NoError(t, err)
		require.Equal(t, "attachment", disposition)
		require.Equal(t, map[string]string{"filename": name}, options)
		require.Equal(t, "application/octet-stream", header.Get("Content-Type"))
		require.Equal(t, "nosniff", header.Get("X-Content-Type-Options"))
		require.Contains(t, header.Get("Content-Security-Policy"), "sandbox;")
	}
}

func TestABrokenTransferNeverPassesForAWholeOne(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := serve(t, testbed.Start(t, engine.Config{DataDir: data}), api.Config{})
	folder := filepath.Join(data, "files", "braid", "files")

	conn, err := net.Dial("tcp", s.http.Listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()
	_, err = fmt.Fprint(conn, "POST /v1/files HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n",
		strings.Repeat("x", protocol.ChunkSize+1))
	require.NoError(t, err)
	objects := func() int {
		found, _ := filepath.Glob(filepath.Join(folder, "*", "*"))
		return len(found)
	}
	testbed.Eventually(t, "a chunk is stored", func() bool { return objects() == 1 })
	require.NoError(t, conn.Close())
	testbed.Eventually(t, "it is discarded", func() bool { return objects() == 0 })

	file := s.upload("export.bin", strings.Repeat("x", 2*protocol.ChunkSize))
	require.NoError(t, os.WriteFile(filepath.Join(folder, file.ID, "1"), []byte("spoilt"), 0o600))
	_, err = s.try(http.MethodGet, "/v1/files/"+file.ID, "")
	require.ErrorContains(t, err, "unexpected EOF")
	s.with("Range", "bytes=-1").get("/v1/files/"+file.ID).refused(500, `"export.bin"`).has("corrupt")
}
