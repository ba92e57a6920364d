package api_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"

	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/wire"
)

const startEcho = "/v1/flows/echo/runs?wait=1m"

func TestBodiesAsPeopleSendThem(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, echoFlow)
	const value = `{"a":9007199254740993,"b":18446744073709551615,"c":[],"d":{},"e":["no","on","007","1e3"],"f":"<é&${input}>"}`
	const body = `{"input": ` + value + `}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(body)
	require.NoError(t, err)
	for _, contentType := range []string{"", "application/json; charset=utf-8", "application/x-www-form-urlencoded", "text/plain"} {
		for _, sent := range []string{body, "\ufeff" + body + "\r\n", utf16} {
			s.with("Content-Type", contentType, "Accept", "text/html").post(startEcho, sent).is(201).has(`"input":`+value, `"output":`+value)
		}
	}
	for _, empty := range []string{"", " \n", "{}", "null", "\ufeff", `{"input": null}`} {
		s.post(startEcho, empty).is(201)
	}
}

func TestBadBodiesAreRefusedByCause(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, echoFlow)
	nested := func(depth int) string {
		return `{"input": {"a": ` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}}"
	}
	sized := func(size int) string { return `{"input": {"a": "` + strings.Repeat("x", size-len(`{"a":""}`)) + `"}}` }
	for _, c := range []struct {
		body   string
		status int
		cause  string
	}{
		{`{"input": `, 400, "not JSON"},
		{`input=1`, 400, "at byte 1"},
		{`{} {}`, 400, "after top-level value"},
		{"{\"key\": \"caf\xe9\"}", 400, "UTF-8"},
		{`[]`, 422, "must be an object, and is a JSON array"},
		{`{"key": 7}`, 422, `"key" must be a string`},
		{`{"version": 1.5}`, 422, `"version" must be an integer`},
		{`{"inptu": {}}`, 422, `did you mean "input"?`},
		{nested(101), 422, "nested"},
		{nested(100_000), 400, "depth"},
		{sized(maxValue + 1), 413, "the input is 524289 bytes"},
		{sized(5 * maxValue), 413, "the body is larger"},
	} {
		s.post(startEcho, c.body).refused(c.status, c.cause)
	}
	s.with("Content-Encoding", "gzip").post(startEcho, "{}").refused(415, "gzip")
	require.Empty(t, s.runsOf("echo"))
	s.post(startEcho, nested(99)).is(201)
	s.post(startEcho, sized(maxValue)).is(201)

	unannounced := httptest.NewRequest(http.MethodPost, s.http.URL+startEcho, io.MultiReader(bytes.NewBufferString(sized(5*maxValue))))
	recorder := httptest.NewRecorder()
	s.server.ServeHTTP(recorder, unannounced)
	require.Equal(t, 413, recorder.Code)
}

func TestAClientThatSendsAllBeforeItReadsHearsThatItWasTooMuch(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, echoFlow)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.http.Listener.Addr().String())
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.http.URL+startEcho, bytes.NewReader(make([]byte, 20<<20)))
	require.NoError(t, err)
	require.NoError(t, request.Write(conn))
	status, err := bufio.NewReader(conn).ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, status, "413")
}

func TestLargeBodiesTakeTurnsAndLeaveNoRoomTaken(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{MaxValue: wire.DefaultMaxValue}, echoFlow)
	value := `{"a":"` + strings.Repeat("x", 1<<20) + `"}`
	var group errgroup.Group
	for range 3 {
		group.Go(func() error {
			// With no length announced, each needs all the room.
			body := io.MultiReader(strings.NewReader(`{"input": ` + value + `}`))
			recorder := httptest.NewRecorder()
			s.server.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, s.http.URL+startEcho, body))
			if !strings.Contains(recorder.Body.String(), `"output":`+value) {
				return fmt.Errorf("%d: %.200s", recorder.Code, recorder.Body)
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
}
