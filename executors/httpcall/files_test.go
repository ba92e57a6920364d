package httpcall_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

type object = map[string]any

// export spans three chunks, and is not text.
var export = strings.Repeat("\x00\xff\r\n--", 400_000)

func upload(t *testing.T, b *testbed.Braid, name, content string) wire.File {
	file, err := b.Upload(t.Context(), name, "text/csv", strings.NewReader(content))
	require.NoError(t, err)
	return file
}

func TestAResponseIsSavedAsAFile(t *testing.T) {
	t.Setenv("BRAID_SECRET_LINK", "correct-horse")
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-export")
		w.Header().Set("Content-Disposition", r.URL.Query().Get("as"))
		if r.URL.Path == "/gone" {
			w.WriteHeader(http.StatusGone)
		}
		_, _ = io.WriteString(w, export)
	})
	b := testbed.Start(t, engine.Config{})
	for _, c := range []struct{ path, disposition, name string }{
		{"/a/b%20c.bin", "", "b c.bin"},
		{"/a", `attachment; filename="../../etc/x.csv"`, "x.csv"},
		{"/a", `attachment; filename*=UTF-8''%C3%A9.csv`, "é.csv"},
		{"/a", `attachment; filename=".."`, "a"},
		{"/", "", "download"},
		{"/${secrets.LINK}", "", "download"},
	} {
		id := start(b, url+c.path, `with: {save: true, query: {as: "${input.as}"}}`, object{"as": c.disposition})
		var file wire.File
		require.NoError(t, json.Unmarshal(b.MustEnd(id, wire.Completed).Output, &file))
		require.Equal(t, []string{c.name, "application/x-export"}, []string{file.Name, file.Type})
		reader, err := b.Open(t.Context(), file)
		require.NoError(t, err)
		saved, err := io.ReadAll(reader)
		require.NoError(t, err)
		require.True(t, export == string(saved))
	}
	require.Contains(t, b.MustEnd(start(b, url+"/gone", "with: {save: true}", nil), wire.Failed).Error, "410")
}

func TestAFileIsSentAgainAfterARedirect(t *testing.T) {
	t.Parallel()
	target, arrived := serve(t, silent)
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, target, http.StatusTemporaryRedirect)
	})
	b := testbed.Start(t, engine.Config{})
	for _, content := range []string{export, ""} {
		input := object{"file": upload(t, b, "a.csv", content)}
		b.MustEnd(start(b, url, `with: {body: "${input.file}"}`, input), wire.Completed)
		request := <-arrived
		require.True(t, content == request.body)
		require.EqualValues(t, len(content), request.ContentLength)
		require.Equal(t, "text/csv", request.Header.Get("Content-Type"))
	}
}

func TestAFormHasAPartForEachField(t *testing.T) {
	t.Parallel()
	url, requests := serve(t, silent)
	b := testbed.Start(t, engine.Config{})
	const awkward = `x"; filename="y`
	fields := object{
		"docs":  []wire.File{upload(t, b, awkward, export), upload(t, b, "b\r\nA: b", "2")},
		awkward: "text", "tags": []any{1, nil, "two"}, "meta": object{"a": true}, "none": nil,
	}
	const keys = `with: {headers: {content-type: multipart/form-data}, body: "${input}"}`
	b.MustEnd(start(b, url, keys, fields), wire.Completed)

	request := <-requests
	require.EqualValues(t, len(request.body), request.ContentLength)
	form := &http.Request{Header: request.Header, Body: io.NopCloser(strings.NewReader(request.body))}
	require.NoError(t, form.ParseMultipartForm(2*request.ContentLength))
	want := map[string][]string{awkward: {"text"}, "tags": {"1", "two"}, "meta": {`{"a":true}`}}
	require.Equal(t, want, form.MultipartForm.Value)
	docs := form.MultipartForm.File["docs"]
	require.Len(t, docs, 2)
	require.Equal(t, []string{awkward, "b%0D%0AA: b"}, []string{docs[0].Filename, docs[1].Filename})
	require.Equal(t, "text/csv", docs[0].Header.Get("Content-Type"))
	part, err := docs[0].Open()
	require.NoError(t, err)
	sent, err := io.ReadAll(part)
	require.NoError(t, err)
	require.True(t, export == string(sent))
}

func TestAFileThatIsLostFailsItsNodeForGood(t *testing.T) {
	t.Parallel()
	url, _ := serve(t, silent)
	config := engine.Config{DataDir: t.TempDir()}
	b := testbed.Start(t, config)
	for _, object := range []string{"manifest", "1"} {
		file := upload(t, b, "pay.csv", export)
		stored, err := filepath.Glob(filepath.Join(config.DataDir, "files", "*", "files", file.ID, object))
		require.NoError(t, err)
		require.Len(t, stored, 1)
		require.NoError(t, os.WriteFile(stored[0], bytes.Repeat([]byte("x"), 100), 0o600))
		node := b.MustEnd(start(b, url, `with: {body: "${input}"}`, file), wire.Failed).Nodes["call"]
		require.Contains(t, node.Error, `"pay.csv"`)
		require.Contains(t, node.Error, "corrupt")
		require.Equal(t, 1, node.Attempts)
	}
}
