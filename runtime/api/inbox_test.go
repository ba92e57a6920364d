package api_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/wire"
)

func (s site) inbox(query string) []wire.Item {
	s.t.Helper()
	return read[struct{ Items []wire.Item }](s.get("/v1/inbox?" + query).is(200)).Items
}

// item returns the path of the one human task of the run at a path.
func (s site) item(run string) string {
	s.t.Helper()
	items := s.inbox("run=" + run[len("/v1/runs/"):])
	require.Len(s.t, items, 1)
	return "/v1/inbox/" + items[0].ID
}

func TestTheInboxWithoutTokens(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{}, voteFlow)
	run := s.start("vote", "")
	item := s.item(run)
	require.Len(t, s.inbox("group=clerks&group=managers"), 1)
	require.Empty(t, s.inbox("run=&user=ann&group="))
	s.post(item+"/claim", "").refused(422, "who")
	s.post(item+"/claim", `{"user": "ann"}`).is(200)
	s.post(item+"/claim", `{"user": "bob"}`).refused(409, "ann")
	require.Len(t, s.inbox("user=ann"), 1)
	s.post(item+"/release", `{"user": "ann"}`).is(200)
	s.post(item+"/reassign", `{"assignee": "bob"}`).is(200)
	s.get("/v1/inbox").has(`"assignee":"bob"`)
	s.post(item+"/complete", `{"output": {}}`).refused(422, "ok")
	for range 2 {
		s.with("Idempotency-Key", "k").post(item+"/complete", `{"user": "bob", "output": {"ok": true}}`).is(200)
	}
	s.post(item+"/complete", `{"output": {"ok": false}}`).refused(409, "bob")
	s.get(run).has(`"output":{"ok":true}`)
	s.get("/v1/inbox").has(`"items":[]`)
	s.post("/v1/inbox/x/complete", "").is(404)

	run = s.start("vote", `{"user": "ann"}`)
	s.post(run+"/withdraw", `{"user": "bob"}`).refused(403, "initiator")
	s.post(run+"/withdraw", `{"user": "ann"}`).is(200).has(`"status":"cancelled"`)
}

func TestOnlyACandidateActsWithTokens(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{Tokens: tokens}, voteFlow, `{flow: anyone, nodes: {a: {type: human}}}`)
	operator, manager, stranger := s.as("otto"), s.as("mara"), s.as("vera")
	const yes = `{"output": {"ok": true}}`
	run := operator.start("vote", "")
	item := manager.item(run)
	for _, action := range []string{"claim", "complete", "release", "reassign"} {
		stranger.post(item+"/"+action, "").refused(403, "not a candidate")
	}
	operator.post(item+"/complete", yes).refused(403, "not a candidate")
	stranger.post(item+"/claim", `{"user": "mara"}`).refused(403, "cannot act as")
	manager.post(run+"/withdraw", "").refused(403, "initiator")
	manager.post(item+"/claim", `{"user": "mara"}`).is(200)
	operator.post(item+"/release", "").is(200)

	one, other := manager.later(item+"/complete", yes), s.as("max").later(item+"/complete", yes)
	statuses := map[int]string{(<-one).status: "mara", (<-other).status: "max"}
	require.Contains(t, statuses, 409)
	stranger.get(run+"/history").has(`"actor":"otto"`, `"actor":"`+statuses[200]+`"`)

	item = manager.item(operator.start("vote", ""))
	operator.post(item+"/reassign", `{"assignee": "vera"}`).is(200)
	stranger.post(item+"/complete", yes).is(200)

	item = manager.item(operator.start("anyone", ""))
	stranger.post(item+"/complete", "").refused(403, "only an operator")
	operator.post(item+"/complete", "").is(200)
}
