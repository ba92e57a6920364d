package api_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/wire"
)

func TestAWorkerCompletesARun(t *testing.T) {
	t.Parallel()
	s := open(t, api.Config{})
	s.post("/v1/flows", jobFlow).is(201)
	run := s.start("job", `{"input": {"id": 9223372036854775807}}`)
	task := s.task()
	require.JSONEq(t, `{"id": 9223372036854775807}`, string(task.With))
	s.report("heartbeat", task, "").is(200)
	s.report("complete", task, `, "output": [1]`).is(200)
	require.Equal(t, "[1]", string(s.ended(run, wire.Completed).Output))
	s.get("/openapi.json").is(200)
	s.get("/v1/runs?limit=x").refused(422, "limit")
	s.get("/v1/runs/x").refused(404, "id")
}
