package mq_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/mq"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

type rig struct {
	*testbed.Braid
	t *testing.T
}

func startRig(t *testing.T) rig { return rig{testbed.Start(t, engine.Config{}), t} }

func (r rig) start(keys string, input any) string {
	return r.MustStart(r.MustDeploy("flow: sender\nnodes:\n  send: {type: mq, "+keys+"}\noutput: ${nodes.send}"), input)
}

func (r rig) failure(keys string) string {
	return r.MustEnd(r.start(keys+", retry: {attempts: 1}", nil), wire.Failed).Nodes["send"].Error
}

func (r rig) stream(config jetstream.StreamConfig) jetstream.Stream {
	config.Name, config.Subjects = "orders", []string{"orders.>"}
	stream, err := r.Link().JetStream.CreateStream(r.t.Context(), config)
	require.NoError(r.t, err)
	return stream
}

func (r rig) listen(subject string, handle nats.MsgHandler) {
	_, err := r.Link().Conn.Subscribe(subject, handle)
	require.NoError(r.t, err)
}

func (r rig) message(stream jetstream.Stream, seq uint64) (msg *jetstream.RawStreamMsg) {
	testbed.Eventually(r.t, "the stream has the message", func() bool {
		msg, _ = stream.GetMsg(r.t.Context(), seq)
		return msg != nil
	})
	return msg
}

func TestAPublishIsStoredOnce(t *testing.T) {
	t.Parallel()
	r := startRig(t)
	stream := r.stream(jetstream.StreamConfig{})
	r.listen("orders.>", func(msg *nats.Msg) { _ = msg.Respond([]byte(`{"seen":true}`)) })
	run := r.MustEnd(r.start(`ref: "orders.${input.to}", with: {body: {id: 9007199254740993}, headers: {Tenant: 7}}`, map[string]any{"to": "a.b >"}), wire.Completed)
	require.JSONEq(t, `{"stream":"orders","seq":1}`, string(run.Output))
	msg := r.message(stream, 1)
	require.Equal(t, `orders.a%2Eb%20%3E {"id":9007199254740993} 7`, fmt.Sprintf("%s %s %s", msg.Subject, msg.Data, msg.Header.Get("Tenant")))
	key := msg.Header.Get("Idempotency-Key")
	require.Contains(t, key, run.ID)
	require.Equal(t, key, msg.Header.Get(nats.MsgIdHdr))

	again, err := mq.New(r.Link(), mq.Config{}).Execute(t.Context(), &executors.Task{Key: key, Ref: msg.Subject, Attempt: 2})
	require.NoError(t, err)
	require.Equal(t, jetstream.PubAck{Stream: "orders", Sequence: 1, Duplicate: true}, again)
}

func TestAPublishThatNoStreamStoredFails(t *testing.T) {
	t.Parallel()
	r := startRig(t)
	require.Contains(t, r.failure("ref: nowhere"), "no JetStream stream stored the message")
	r.listen("heard", func(msg *nats.Msg) { _ = msg.Respond([]byte(`{"stream":"mine"}`)) })
	require.Contains(t, r.failure("ref: heard"), "no JetStream stream stored the message")
	r.stream(jetstream.StreamConfig{MaxMsgSize: 1})
	require.Contains(t, r.failure("ref: orders.new, with: {body: large}"), "the stream orders refused the message")
}

func TestARequestEndsOnTheServicesReply(t *testing.T) {
	t.Parallel()
	r := startRig(t)
	stream := r.stream(jetstream.StreamConfig{})
	r.listen("orders.get", func(msg *nats.Msg) {
		r.message(stream, 1) // the stream answers first
		_ = msg.Respond(msg.Data)
	})
	for with, want := range map[string]string{
		`body: {id: 9007199254740993}`: `{"id":9007199254740993}`, `body: "1e3"`: `"1e3"`, `body: null`: `null`,
		`body: plain, headers: {Content-Type: text/plain}`: `"plain"`,
	} {
		run := r.MustEnd(r.start("ref: orders.get, with: {mode: request, "+with+"}", nil), wire.Completed)
		require.Equal(t, want, cmp.Or(string(run.Output), "null"))
	}
}

func TestRequestsThatFail(t *testing.T) {
	t.Parallel()
	r := startRig(t)
	require.Equal(t, `request to "nowhere": nothing listens on the subject`, r.failure("ref: nowhere, with: {mode: request}"))
	r.listen("mute", func(*nats.Msg) {})
	require.Contains(t, r.failure("ref: mute, with: {mode: request}, timeout: 50ms"), "timed out")
	r.listen("broken", func(msg *nats.Msg) {
		_ = msg.RespondMsg(&nats.Msg{Header: nats.Header{"Nats-Service-Error": {"the reason"}, "Nats-Service-Error-Code": {string(msg.Data)}}})
	})
	for code, attempts := range map[string]int{"404": 1, "500": 3} {
		node := r.MustEnd(r.start("ref: broken, retry: {delay: 1ms}, with: {mode: request, body: "+code+"}", nil), wire.Failed).Nodes["send"]
		require.Contains(t, node.Error, code+" the reason")
		require.Equal(t, attempts, node.Attempts)
	}
}

func TestACallbackReportsOverNATSAlone(t *testing.T) {
	t.Setenv("BRAID_SECRET_PIN", "q7z")
	t.Setenv("BRAID_SECRET_KEY", "correct-horse")
	r := startRig(t)
	stream := r.stream(jetstream.StreamConfig{})
	id := r.start("ref: orders.ship, with: {mode: callback, body: '${secrets.PIN}'}, retry: {delay: 1ms}", nil)
	report := func(msg *jetstream.RawStreamMsg, outcome string) string {
		body := fmt.Appendf(nil, `{"token":%q,%s}`, msg.Header.Get("Braid-Task-Token"), outcome)
		answer, err := r.Link().Conn.Request(msg.Header.Get(mq.HeaderCallbackSubject), body, testbed.Patience)
		require.NoError(t, err)
		return string(answer.Data)
	}
	first := r.message(stream, 1)
	require.Contains(t, report(first, "broken"), `"invalid"`)
	require.Equal(t, "{}", report(first, `"error":"no van"`))

	second := r.message(stream, 2)
	require.Equal(t, first.Header.Get("Idempotency-Key")+"/2", second.Header.Get(nats.MsgIdHdr))
	r.AwaitNode(id, "send", wire.Waiting)
	require.Contains(t, report(first, `"output":1`), `"conflict"`)
	for range 2 {
		require.Equal(t, "{}", report(second, `"output":[9007199254740993,"correct-horse","q7z"]`))
	}
	require.Equal(t, `[9007199254740993,"correct-horse","***"]`, string(r.MustEnd(id, wire.Completed).Output))
}

func TestRunDataCannotReachBraidsOwnSubjects(t *testing.T) {
	t.Parallel()
	r := rig{testbed.Start(t, engine.Config{Namespace: "shop"}), t}
	refused := func(subject string, headers map[string]string, cause string) {
		id := r.start(`ref: "${input.subject}", with: {mode: request, headers: "${input.headers}"}`, map[string]any{"subject": subject, "headers": headers})
		node := r.MustEnd(id, wire.Failed).Nodes["send"]
		require.Contains(t, node.Error, cause, subject)
		require.Equal(t, 1, node.Attempts)
	}
	for cause, subjects := range map[string][]string{
		"Braid's own":     {"shop.log.0", "shop.query.1", "shop.callbacks", "shop.runs.a.completed", "shop.events", "braid.log.0"},
		"server's own":    {"$JS.API.INFO", "$SYS.REQ.USER.INFO", "_INBOX.a"},
		"joined by dots":  {"", "a b", "a\r\nb", "a..b", "a.*", ">"},
		"2048 bytes long": {strings.Repeat("a", 5000)},
	} {
		for _, subject := range subjects {
			refused(subject, nil, cause)
		}
	}
	refused("a", map[string]string{"Nats-Trace-Dest": "b"}, "would instruct the NATS server")
	refused("a", map[string]string{protocol.HeaderParts: "1"}, "Braid's own")
}

func TestANodeCanPublishAnEvent(t *testing.T) {
	t.Setenv("BRAID_SECRET_PIN", "q7z")
	t.Setenv("BRAID_SECRET_KEY", "correct-horse")
	r := startRig(t)
	r.MustDeploy("flow: listener\ntriggers: [{event: order.placed}]\nnodes: {a: {type: set}}")
	r.MustEnd(r.start(`ref: braid.events.order.placed, with: {body: {id: 7, key: "${secrets.KEY}", pin: "${secrets.PIN}"}}`, nil), wire.Completed)
	var runs []wire.Run
	testbed.Eventually(t, "the event starts a run", func() bool {
		runs, _, _ = r.Runs(t.Context(), wire.RunFilter{Flow: "listener"})
		return len(runs) > 0
	})
	require.JSONEq(t, `{"id":7,"key":"***","pin":"***"}`, string(r.MustGet(runs[0].ID).Input))
}

func TestJSONThatIsWrittenAsTextIsSentAsThatJSON(t *testing.T) {
	t.Parallel()
	r := startRig(t)
	stream := r.stream(jetstream.StreamConfig{})
	for i, test := range []struct{ body, want string }{
		{`'{"note": "${input.x}"}'`, `{"note": "[\"a\"]"}`},
		{`'{"fixed": 1}'`, `{"fixed": 1}`},
		{`'${input.x}'`, `"[\"a\"]"`},
	} {
		r.MustEnd(r.start("ref: orders.new, with: {body: "+test.body+"}", map[string]any{"x": `["a"]`}), wire.Completed)
		require.Equal(t, test.want, string(r.message(stream, uint64(i+1)).Data))
	}
}
