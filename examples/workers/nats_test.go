package workers_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
)

// These tests follow docs/protocol.md with core NATS and JSON alone. Braid's packages only start the server and deploy flows.

type object = map[string]any

type task struct {
	Token, Key, Run, Node, Ref string
	Attempt                    int
	With, Secrets              json.RawMessage
}

type refusal struct{ Code, Message string }

type reply struct {
	Stream   *string
	Error    *refusal
	Exchange struct {
		Tasks   []task
		Refused map[string]refusal
	}
	Starts []struct{ Run string }
	Run    struct {
		Status string
		Output json.RawMessage
	}
	Explanation struct {
		Nodes map[string]struct{ Reason string }
	}
}

type peer struct {
	t    *testing.T
	conn *nats.Conn
	// log is the subject of the flow's partition.
	log, flow string
	exchanges int
}

func connect(t *testing.T, source string) *peer {
	t.Parallel()
	b := testbed.Start(t, engine.Config{})
	conn, err := nats.Connect(b.NATSURL)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	flow := b.MustDeploy(source)
	return &peer{t: t, conn: conn, flow: flow, log: fmt.Sprint("braid.log.", crc32.ChecksumIEEE([]byte(flow))%8)}
}

func (p *peer) subscribe(subject string) (next func() *nats.Msg) {
	subscription, err := p.conn.SubscribeSync(subject)
	require.NoError(p.t, err)
	return func() *nats.Msg {
		msg, err := subscription.NextMsg(testbed.Patience)
		require.NoError(p.t, err, subject)
		return msg
	}
}

func (p *peer) encode(value any) []byte {
	data, err := json.Marshal(value)
	require.NoError(p.t, err)
	return data
}

func decode[T any](p *peer, data []byte) (value T) {
	require.NoError(p.t, json.Unmarshal(data, &value))
	return value
}

// readReply passes over JetStream's acknowledgement, and joins the parts of a large reply.
func (p *peer) readReply(next func() *nats.Msg) reply {
	for joined := []byte{}; ; {
		msg := next()
		var part, total int
		if _, err := fmt.Sscanf(msg.Header.Get("Braid-Part"), "%d/%d", &part, &total); err == nil {
			if joined = append(joined, msg.Data...); part == total {
				return decode[reply](p, joined)
			}
		} else if answer := decode[reply](p, msg.Data); answer.Stream == nil {
			return answer
		}
	}
}

func (p *peer) request(subject string, body any) reply {
	inbox := nats.NewInbox()
	next := p.subscribe(inbox)
	require.NoError(p.t, p.conn.PublishRequest(subject, inbox, p.encode(body)))
	return p.readReply(next)
}

// append stores the earlier parts of a large entry first.
func (p *peer) append(entry object) reply {
	inbox := nats.NewInbox()
	next := p.subscribe(inbox)
	entry["reply"] = inbox
	parts := slices.Collect(slices.Chunk(p.encode(entry), 512<<10))
	var sequences []string
	for i, part := range parts[:len(parts)-1] {
		header := nats.Header{"Braid-Part": {fmt.Sprintf("%d/%d", i+1, len(parts))}}
		ack, err := p.conn.RequestMsg(&nats.Msg{Subject: p.log + ".part", Header: header, Data: part}, testbed.Patience)
		require.NoError(p.t, err)
		sequences = append(sequences, strconv.Itoa(decode[struct{ Seq int }](p, ack.Data).Seq))
	}
	last := &nats.Msg{Subject: p.log, Reply: inbox, Data: parts[len(parts)-1]}
	if sequences != nil {
		last.Header = nats.Header{"Braid-Parts": {strings.Join(sequences, ",")}}
	}
	require.NoError(p.t, p.conn.PublishMsg(last))
	return p.readReply(next)
}

func (p *peer) exchange(exchange object) reply {
	p.exchanges, exchange["worker"] = p.exchanges+1, "w1"
	return p.append(object{"id": "w1", "n": p.exchanges, "exchange": exchange})
}

func (p *peer) start(input any) string {
	id := uuid.Must(uuid.NewV7()).String()[:35] + p.log[len(p.log)-1:]
	return p.append(object{"starts": []object{{"run": id, "flow": p.flow, "input": input}}}).Starts[0].Run
}

func (p *peer) ask(query object) reply {
	return p.request(strings.Replace(p.log, "log", "query", 1), query)
}

func claim(most int) []object { return []object{{"type": "resize", "max": most}} }

func TestAWorkerOnRawNATS(t *testing.T) {
	p := connect(t, `
flow: photos
triggers: [{event: photo.added}]
nodes:
  small: {type: resize, ref: v1.small, with: {id: "${input.id}", auth: "Bearer ${secrets.CDN}"}, retry: {delay: 1ms}}
  large: {needs: small, type: resize}
output: ${nodes.small}`)
	announced, ended := p.subscribe("braid.tasks.resize.*"), p.subscribe("braid.runs.photos.completed")
	ack, err := p.conn.Request("braid.events.photo.added", []byte(`{"id":9007199254740993}`), testbed.Patience)
	require.NoError(t, err)
	require.Subset(t, decode[object](p, ack.Data), object{"stream": "braid_events"})

	notice := announced()
	require.Equal(t, "braid.tasks.resize.v1%2Esmall", notice.Subject)
	ready := decode[[]struct{ Key, Log string }](p, notice.Data)[0]
	require.Equal(t, p.log, ready.Log)
	require.Equal(t, p.log[len(p.log)-1:]+"/0", notice.Header.Get("Braid-Backlog"))

	first := p.exchange(object{"claims": claim(5)}).Exchange.Tasks[0]
	require.Equal(t, ready.Key, first.Key)
	require.Equal(t, `{"auth":"Bearer ${secrets.CDN}","id":9007199254740993}`, string(first.With))
	require.JSONEq(t, `[{"name":"CDN","path":["with","auth"],"offset":7}]`, string(first.Secrets))
	p.exchanges--
	require.Equal(t, []task{first}, p.exchange(object{"claims": claim(5)}).Exchange.Tasks, "a repeat gets the same lease")
	require.Empty(t, p.exchange(object{"renew": []string{first.Token}}).Exchange.Refused)

	p.exchange(object{"reports": []object{{"token": first.Token, "error": "the disk is busy"}}})
	var tasks []task
	for ; tasks == nil; tasks = p.exchange(object{"claims": claim(5)}).Exchange.Tasks {
		announced()
	}
	second := tasks[0]
	require.Equal(t, []any{first.Key, 2}, []any{second.Key, second.Attempt})

	answer := p.exchange(object{"reports": []object{{"token": first.Token, "output": "late"}, {"token": second.Token, "output": "done"}}, "claims": claim(5)})
	require.Len(t, answer.Exchange.Refused, 1)
	require.Equal(t, "conflict", answer.Exchange.Refused[first.Token].Code)
	successor := answer.Exchange.Tasks[0]
	require.Equal(t, "large", successor.Node)

	again := p.exchange(object{"reports": []object{{"token": successor.Token, "unstarted": true}}, "claims": claim(1)}).Exchange.Tasks[0]
	require.Equal(t, 1, again.Attempt, "a task that is handed back costs no attempt")
	p.exchange(object{"reports": []object{{"token": again.Token}}})
	require.Subset(t, decode[object](p, ended().Data), object{"event": "completed", "id": first.Run, "output": "done"})
}

func TestPresenceAndRevocation(t *testing.T) {
	p := connect(t, "{flow: one, nodes: {a: {type: resize}}}")
	run, revoked := p.start(nil), p.subscribe("braid.workers.w1")
	reason := func() string { return p.ask(object{"explain": run}).Explanation.Nodes["a"].Reason }
	require.Equal(t, "no_worker", reason())
	testbed.Eventually(t, "the worker is known", func() bool {
		require.NoError(t, p.conn.Publish("braid.presence", []byte(`{"id":"w1","role":"worker","pools":[{"type":"resize","slots":4,"busy":0}]}`)))
		return reason() == "worker"
	})

	token := p.exchange(object{"claims": claim(1)}).Exchange.Tasks[0].Token
	require.Nil(t, p.append(object{"id": "c1", "command": object{"action": "cancel", "run": run}}).Error)
	require.Equal(t, []string{token}, decode[[]string](p, revoked().Data))
	require.Equal(t, "conflict", p.exchange(object{"renew": []string{token}}).Exchange.Refused[token].Code)
	require.Equal(t, "invalid", p.append(object{"no_such_request": 1}).Error.Code)
}

func TestLargeMessagesGoInParts(t *testing.T) {
	p := connect(t, `{flow: big, nodes: {a: {type: resize, foreach: "${[1, 2, 3, 4]}", with: "${input.text}"}}, output: "${len(nodes.a[3])}"}`)
	run := p.start(object{"text": strings.Repeat("x", 400_000)})
	var reports []object
	for _, granted := range p.exchange(object{"claims": claim(4)}).Exchange.Tasks {
		reports = append(reports, object{"token": granted.Token, "output": granted.With})
	}
	require.Len(t, reports, 4)
	require.Empty(t, p.exchange(object{"reports": reports}).Exchange.Refused)
	require.Equal(t, "400000", string(p.ask(object{"run": object{"id": run, "brief": true}}).Run.Output))
}

func TestACallbackOnRawNATS(t *testing.T) {
	p := connect(t, `{flow: later, nodes: {a: {type: resize}}, output: "${nodes.a}"}`)
	run := p.start(nil)
	token := p.exchange(object{"claims": claim(1)}).Exchange.Tasks[0].Token
	p.exchange(object{"reports": []object{{"token": token, "callback": true}}})
	require.Equal(t, "not_found", p.request("braid.callbacks", object{"token": token + "x"}).Error.Code)
	for range 2 {
		require.Nil(t, p.request("braid.callbacks", object{"token": token, "output": 7}).Error)
	}
	require.Equal(t, "7", string(p.ask(object{"run": object{"id": run}}).Run.Output))
}
