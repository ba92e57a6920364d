// Package console serves Braid's web console: static files that use the public HTTP API and nothing else.
//
// The source is in web. "npm run build" there rewrites dist, which is committed so that building Braid needs no Node.js.
package console

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

//go:embed dist
var built embed.FS

// policy keeps the page to its own origin. The text editor writes style elements, so those may be inline.
const policy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// Handler serves the console. A path that names no file gets the page, which routes it in the browser.
func Handler() http.Handler {
	return http.HandlerFunc(serve)
}

func serve(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the console only answers GET and HEAD", http.StatusMethodNotAllowed)
		return
	}
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")

	name := "dist" + path.Clean("/"+r.URL.Path)
	if !strings.HasPrefix(name, "dist/assets/") {
		header.Set("Cache-Control", "no-cache")
		// A run's key or a flow's id may end in anything, so the file server must not see the path.
		page := r.Clone(r.Context())
		page.URL.Path = "/"
		http.ServeFileFS(w, page, built, "dist/index.html")
		return
	}
	// A tab opened before an upgrade asks for scripts that are gone, and must not be given the page as one.
	if _, err := fs.Stat(built, name); err != nil {
		http.NotFound(w, r)
		return
	}
	header.Set("Cache-Control", "public, max-age=31536000, immutable") // Their names hold a hash of their content.
	http.ServeFileFS(w, r, built, name)
}
