package api_test

import (
	"crypto/hmac"
	"crypto/sha256"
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

const echoEvent = "/v1/events/echo.now"

// echoed returns the inputs of the runs that the events so far have started.
func (s site) echoed() (inputs []string) {
	s.t.Helper()
	for _, run := range s.runsOf("echo") {
		inputs = append(inputs, string(s.get("/v1/runs/"+run.ID).run().Input))
	}
	return inputs
}

func TestEventsStartRunsOnce(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, echoFlow)
	structured := s.with("Content-Type", "application/cloudevents+json; charset=utf-8")
	binary := s.with("Ce-Specversion", "1.0", "Ce-Source", "shop%20one")
	s.post(echoEvent, `{"n": 1}`).is(202)
	for range 2 {
		s.with("Idempotency-Key", "k").post(echoEvent, `{"n": 2}`).is(202)
		binary.with("Ce-Id", "3").post(echoEvent, `{"n": 3}`).is(202)
		structured.post(echoEvent, `{"specversion": "1.0", "type": "t", "source": "shop one", "id": "3", "data": {"n": 3}}`).is(202)
		structured.post(echoEvent, `{"specversion": "1.0", "type": "t", "source": "shop two", "id": "3", "data": {"n": 4}}`).is(202)
	}
	s.post("/v1/events/unwanted", "").is(202)
	s.post(echoEvent, `{"n": 5}`).is(202)
	require.ElementsMatch(t, []string{`{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`, `{"n":5}`}, s.echoed())

	s.post(echoEvent, `{"n"`).refused(400, "not JSON")
	s.post(echoEvent, `"`+strings.Repeat("x", maxValue)+`"`).refused(413, "the event is")
	s.post("/v1/events/a.*", "").refused(422, "a.*")
	s.post("/v1/events/a%20b", "").refused(422, "a b")
	s.post("/v1/events/%ff", "").refused(422, "UTF-8")
	binary.post(echoEvent, "").refused(422, "ce-id")
	binary.with("Ce-Id", "a%0D%0Ab").post(echoEvent, "").refused(422, "control characters")
	structured.post(echoEvent, `{"data": 1}`).refused(422, "specversion")
	s.with("Content-Type", "application/cloudevents-batch+json").post(echoEvent, "[]").refused(415, "batch")
}

func TestAReadShowsTheEventsBeforeIt(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, echoFlow)
	for n := 1; n <= 50; n++ {
		s.post(echoEvent, "").is(202)
		s.post("/v1/events/unwanted", "").is(202)
		require.Len(t, s.runsOf("echo"), n)
	}
}

func TestARefusedEventIsListed(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, `{flow: typed, inputs: {id: {type: integer}}, triggers: [{event: typed}], nodes: {a: {type: set}}}`)
	s.get("/v1/refused-events").has(`"events":[]`)
	s.post("/v1/events/typed", `{"id": "seven"}`).is(202)
	s.get("/v1/refused-events?limit=1").has("seven")
}

func TestTheTraceReachesTheTask(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, `{flow: job, triggers: [{event: go}], nodes: {work: {type: job}}}`)
	const trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	s.with("Traceparent", trace).post("/v1/events/go", "").is(202)
	s.with("Traceparent", trace).start("job", "")
	require.Equal(t, []string{trace, trace}, []string{s.task().Trace, s.task().Trace})
	s.with("Traceparent", "junk").start("job", "")
	require.Empty(t, s.task().Trace)
}

const hookSecret = "0123456789abcdef-hook"

func sign(text string) []byte {
	mac := hmac.New(sha256.New, []byte(hookSecret))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func TestWebhooksAreCheckedBySignature(t *testing.T) {
	t.Parallel()
	const body = `{ "n": 1 }`
	now, old := strconv.FormatInt(time.Now().Unix(), 10), strconv.FormatInt(time.Now().Add(-time.Hour).Unix(), 10)
	hooks := []api.Webhook{
		{Event: "echo.now", Secret: hookSecret},
		{Event: "shop", Secret: hookSecret, Header: "X-Shop-Hmac"},
		{Event: "paid", Secret: hookSecret, Scheme: "stripe"},
		{Event: "plain", Secret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(hookSecret)), Scheme: "standard"},
	}
	unlocked := open(t, api.Config{Webhooks: hooks}, echoFlow)
	locked := serve(t, unlocked.braid, api.Config{Webhooks: hooks, Tokens: tokens})
	for _, s := range []site{unlocked, locked} {
		s = s.with("Host", "hooks.example")
		stripe := func(at string) site {
			return s.with("Stripe-Signature", "t="+at+",v1=00,v1="+hex.EncodeToString(sign(at+"."+body)))
		}
		standard := func(at string) site {
			return s.with("Webhook-Id", "m1", "Webhook-Timestamp", at, "Webhook-Signature", "v1,AAAA v1,"+base64.StdEncoding.EncodeToString(sign("m1."+at+"."+body)))
		}
		github := s.with("X-Hub-Signature-256", "sha256="+hex.EncodeToString(sign(body)), "X-GitHub-Delivery", "d1")
		for event, signed := range map[string]site{
			"echo.now": github, "shop": s.with("X-Shop-Hmac", base64.StdEncoding.EncodeToString(sign(body))), "paid": stripe(now), "plain": standard(now),
		} {
			signed.post("/v1/events/"+event+"?sender=adds", body).is(202)
			signed.post("/v1/events/"+event, `{"n": 2}`).refused(401, "does not match")
			s.post("/v1/events/"+event, body).refused(401, "must be signed")
		}
		stripe(old).post("/v1/events/paid", body).refused(401, "signed time")
		standard(old).post("/v1/events/plain", body).refused(401, "signed time")
		require.Contains(t, []int{401, 403}, github.post("/v1/events/other", body).status)
	}
	locked.as("vera").post(echoEvent, "").refused(403, "operator")
	locked.as("otto").post(echoEvent, `{"n": 9}`).is(202)
	testbed.Eventually(t, "the last event has started a run", func() bool { return strings.Contains(strings.Join(unlocked.echoed(), ""), "9") })
	require.ElementsMatch(t, []string{`{"n":1}`, `{"n":9}`}, unlocked.echoed())
}
