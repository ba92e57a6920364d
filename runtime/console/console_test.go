package console_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/braidflow/braid/runtime/console"
)

func ask(t *testing.T, method, path string) *httptest.ResponseRecorder {
	t.Helper()
	reply := httptest.NewRecorder()
	console.Handler().ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), method, path, nil))
	return reply
}

func TestEveryRouteGetsThePage(t *testing.T) {
	for _, path := range []string{"/", "/runs/7", "/flows/index.html", "/flows/a.js/edit", "/assets"} {
		reply := ask(t, http.MethodGet, path)
		if reply.Code != http.StatusOK || !strings.Contains(reply.Body.String(), `id="root"`) {
			t.Errorf("%s: status %d, body %q", path, reply.Code, reply.Body)
		}
		if policy := reply.Header().Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'self'") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
}

func TestThePagesFilesAreEmbedded(t *testing.T) {
	files := regexp.MustCompile(`(?:src|href)="(/[^"]+)"`).FindAllStringSubmatch(ask(t, http.MethodGet, "/").Body.String(), -1)
	if len(files) == 0 {
		t.Fatal("the page names no files")
	}
	for _, file := range files {
		reply := ask(t, http.MethodGet, file[1])
		if caching := reply.Header().Get("Cache-Control"); reply.Code != http.StatusOK || !strings.Contains(caching, "immutable") {
			t.Errorf("%s: status %d, caching %q", file[1], reply.Code, caching)
		}
	}
}

func TestRefusals(t *testing.T) {
	if code := ask(t, http.MethodGet, "/assets/gone.js").Code; code != http.StatusNotFound {
		t.Errorf("a script of an earlier release has the status %d", code)
	}
	if code := ask(t, http.MethodPost, "/").Code; code != http.StatusMethodNotAllowed {
		t.Errorf("a POST has the status %d", code)
	}
}
