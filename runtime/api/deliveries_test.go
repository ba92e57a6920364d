package api_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/api"
)

func TestSvixHeadersAreTheStandardOnes(t *testing.T) {
	t.Parallel()
	secret := base64.StdEncoding.EncodeToString([]byte(hookSecret))
	now := strconv.FormatInt(time.Now().Unix(), 10)
	for _, hook := range []api.Webhook{{}, {IDHeader: "svix-id"}, {Header: "svix-signature", IDHeader: "svix-id"}} {
		hook.Event, hook.Scheme, hook.Secret = "echo.now", "standard", secret
		s := open(t, api.Config{Webhooks: []api.Webhook{hook}}, echoFlow)
		deliver := func(id, signedID, body string) int {
			signature := "v1," + base64.StdEncoding.EncodeToString(sign(signedID+"."+now+"."+body))
			return s.with("Svix-Id", id, "Svix-Timestamp", now, "Svix-Signature", signature).post(echoEvent, body).status
		}
		require.Equal(t, 202, deliver("a", "a", `{"n":1}`))
		require.Equal(t, 202, deliver("a", "a", `{"n":1}`))
		require.Equal(t, 401, deliver("b", "a", `{"n":1}`))
		require.Equal(t, 202, deliver("c", "c", `{"n":9}`))
		testbed.Eventually(t, "both deliveries have started runs", func() bool { return len(s.echoed()) >= 2 })
		require.ElementsMatch(t, []string{`{"n":1}`, `{"n":9}`}, s.echoed())
	}
}

func compressed(text string) string {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(text))
	_ = packer.Close()
	return packed.String()
}

func TestAWebhookMayBeAFormOrCompressed(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{MaxValue: 1 << 16, Webhooks: []api.Webhook{{Event: "echo.now", Secret: hookSecret}}}, echoFlow)
	signed := func(text string) site { return s.with("X-Hub-Signature-256", hex.EncodeToString(sign(text))) }
	form := func(text string) site { return signed(text).with("Content-Type", "application/x-www-form-urlencoded") }
	zipped := func(text string) site { return signed(text).with("Content-Encoding", "gzip") }

	for _, body := range []string{`payload=%7B%22n%22%3A1%7D`, `a=007&b=x+y&b=;`, `{"n":2}`} {
		form(body).post(echoEvent, body).is(202)
	}
	zipped(`{"n":3}`).post(echoEvent, compressed(`{"n":3}`)).is(202)
	zipped(compressed(`{"n":4}`)).post(echoEvent, compressed(`{"n":4}`)).is(202)

	form("a=%zz").post(echoEvent, "a=%zz").refused(400, "not a form")
	form("a=%E9").post(echoEvent, "a=%E9").refused(400, "not UTF-8")
	zipped("other").post(echoEvent, compressed("{}")).refused(401, "does not match")
	zipped("{}").post(echoEvent, "{}").refused(400, "gzip")
	zipped("other").post(echoEvent, compressed(strings.Repeat(" ", 1<<17))).refused(413, "decompressed")

	want := []string{`{"n":1}`, `{"a":"007","b":["x y",";"]}`, `{"n":2}`, `{"n":3}`, `{"n":4}`}
	testbed.Eventually(t, "the deliveries have started runs", func() bool { return len(s.echoed()) == len(want) })
	require.ElementsMatch(t, want, s.echoed())
}
