package httpcall_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/httpcall"
	"github.com/braidflow/braid/runtime/wire"
)

type received struct {
	*http.Request
	body string
	at   time.Time
}

// serve starts a service that records its requests.
func serve(t *testing.T, answer http.HandlerFunc) (url string, requests chan received) {
	requests = make(chan received, 64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- received{r, string(body), time.Now()}
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func silent(http.ResponseWriter, *http.Request) {}

func execute(t *testing.T, ref, with string) (*httpcall.Response, error) {
	executor := httpcall.New(httpcall.Config{})
	defer executor.Close()
	output, err := executor.Execute(t.Context(), &executors.Task{Key: "the-key", Token: "the-token", Ref: ref, With: wire.JSON(with)})
	response, _ := output.(*httpcall.Response)
	return response, err
}

func requirePermanent(t *testing.T, err error, cause string) {
	t.Helper()
	var failure *executors.Failure
	require.ErrorAs(t, err, &failure)
	require.True(t, failure.Permanent)
	require.ErrorContains(t, err, cause)
}

func TestRequests(t *testing.T) {
	url, requests := serve(t, silent)
	for with, want := range map[string]string{
		``: `GET /?a=1  `,
		`{"query":{"id":9007199254740993,"tag":["a b","&"],"none":null}}`:                    `GET /?a=1&id=9007199254740993&tag=a%20b&tag=%26  `,
		`{"body":{"id":9007199254740993,"list":[]}}`:                                         `POST /?a=1 application/json {"id":9007199254740993,"list":[]}`,
		`{"method":"put","body":"007"}`:                                                      `PUT /?a=1 text/plain; charset=utf-8 007`,
		`{"headers":{"content-type":"application/json"},"body":"1e3"}`:                       `POST /?a=1 application/json "1e3"`,
		`{"headers":{"content-type":"application/json"},"body":"{\"a\":1}"}`:                 `POST /?a=1 application/json {"a":1}`,
		`{"headers":{"Content-Type":"application/x-www-form-urlencoded"},"body":{"a":"b="}}`: `POST /?a=1 application/x-www-form-urlencoded a=b%3D`,
	} {
		_, err := execute(t, url+"/?a=1", with)
		require.NoError(t, err)
		r := <-requests
		require.Equal(t, want, strings.Join([]string{r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.body}, " "))
		require.Equal(t, "the-key", r.Header.Get("Idempotency-Key"))
		require.Empty(t, r.Header.Get("Braid-Task-Token"))
	}
}

func TestBadParametersAreNamed(t *testing.T) {
	url, requests := serve(t, silent)
	for with, cause := range map[string]string{
		`{"method":"GET /x"}`: "not an HTTP method", `{"headers":{"A":"b\r\nC: d"}}`: "the header A holds a line break", `{"headers":{"a b":1}}`: "name of a header",
		`{"headers":[]}`: "with.headers cannot be a JSON array", `{"mode":"later"}`: "the mode is", `{"bdy":1}`: `unknown field "bdy"`, `7`: "with cannot be a JSON number",
		`{"connection":"crm"}`: `no http connection "crm"`, `{"headers":{"braid-task-token":"x"}}`: "Braid's own",
	} {
		_, err := execute(t, url, with)
		requirePermanent(t, err, cause)
	}
	for _, ref := range []string{"", "orders", "file:///data", "http://", "http://a b/"} {
		_, err := execute(t, ref, "")
		requirePermanent(t, err, "not a URL")
	}
	require.Empty(t, requests)
}

func TestResponses(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", "\ufeff" + `{"id": 9007199254740993, "price": 1.10}`, `{"id":9007199254740993,"price":1.10}`},
		{"application/problem+json; charset=utf-8", `7`, `7`},
		{"application/json", `{"cut`, `"{\"cut"`},
		{"application/json", ``, `null`},
		{"text/plain", `[1]`, `[1]`},
		{"text/plain", `1e3`, `"1e3"`},
		{"text/plain; charset=iso-8859-1", "caf\xe9", `"café"`},
		{"image/png", "\x89PNG", `"iVBORw=="`},
	} {
		url, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("content-type", c.contentType)
			w.WriteHeader(http.StatusCreated)
			_, _ = io.WriteString(w, c.body)
		})
		response, err := execute(t, url, "")
		require.NoError(t, err)
		body, err := json.Marshal(response.Body)
		require.NoError(t, err)
		require.Equal(t, c.want, string(body))
		require.Equal(t, http.StatusCreated, response.Status)
		require.Equal(t, c.contentType, response.Headers["Content-Type"])
	}
}

func TestWhichStatusesAreRetried(t *testing.T) {
	for status, retried := range map[int]bool{400: false, 401: false, 404: false, 409: false, 422: false, 408: true, 429: true, 500: true, 503: true} {
		url, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			http.Error(w, "the reason", status)
		})
		_, err := execute(t, url+"/private-path", "")
		require.EqualError(t, err, fmt.Sprintf("GET %s: %d %s: the reason", strings.TrimPrefix(url, "http://"), status, http.StatusText(status)))
		var failure *executors.Failure
		require.ErrorAs(t, err, &failure)
		require.Equal(t, retried, !failure.Permanent && failure.After == 7*time.Second, status)
	}
}

func TestAResponseThatBreaksOffIsRetried(t *testing.T) {
	url, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "[1]")
	})
	_, err := execute(t, url, "")
	require.ErrorContains(t, err, "broke off")
	require.NotErrorAs(t, err, new(*executors.Failure))
}

func TestAnEndlessCompressedResponseIsRefused(t *testing.T) {
	url, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		var err error
		for packer, zeros := gzip.NewWriter(w), make([]byte, 1<<16); err == nil; err = packer.Flush() {
			_, _ = packer.Write(zeros)
		}
	})
	_, err := execute(t, url, "")
	requirePermanent(t, err, "larger than the limit of 33554432 bytes")
}

func TestRedirects(t *testing.T) {
	t.Setenv("BRAID_SECRET_KEY", "correct-horse")
	elsewhere, foreign := serve(t, silent)
	url, own := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := map[string]string{"/near": "/end", "/far": elsewhere, "/echo": elsewhere + "?" + r.URL.RawQuery, "/loop": "/loop"}[r.URL.Path]; to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
	})
	const credentials = `{"headers":{"Authorization":"a","X-Custom":"b","Accept":"text/csv"},"query":{"key":"correct-horse"},"body":[1]}`

	_, err := execute(t, url+"/near", credentials)
	require.NoError(t, err)
	<-own
	require.Equal(t, "b", (<-own).Header.Get("X-Custom"))

	_, err = execute(t, url+"/far", credentials)
	require.NoError(t, err)
	r := <-foreign
	require.Equal(t, "[1]", r.body)
	require.Equal(t, "text/csv", r.Header.Get("Accept"))
	require.Empty(t, r.Header.Get("Authorization")+r.Header.Get("X-Custom")+r.Header.Get("Referer"))

	for _, c := range [][2]string{{"/echo", credentials}, {"/far", `{"body":["correct-horse"]}`}, {"/far", `{"mode":"callback"}`}} {
		_, err = execute(t, url+c[0], c[1])
		requirePermanent(t, err, "was not followed")
	}
	require.Empty(t, foreign)
	_, err = execute(t, url+"/loop", "")
	requirePermanent(t, err, "more than 10 redirects")
}
