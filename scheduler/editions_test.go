package scheduler_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/flowtest"
)

func TestAFlowKeepsItsEditionUntilItIsDeployedAgain(t *testing.T) {
	source := []byte(`
flow: f
inputs: {a: number}
triggers:
  - {event: paid}
  - {event: batched, debounce: {quiet: 1s}, input: "${event}"}
  - {cron: "0 7 * * *", timezone: Asia/Tokyo, input: {a: 99999999999999.99, at: "${trigger.time}"}}
nodes: {copy: {type: set, with: "${[input.a, 0.1 + 0.2]}"}}
output: ${concat(nodes.copy, [input.at])}`)
	s := newStage(t, flowtest.Config{})
	outputsOfADay := func() (outputs []string) {
		before := len(s.Runs("f"))
		for _, name := range []string{"paid", "batched"} {
			require.NoError(t, s.Emit(flowtest.Event{Name: name, Data: map[string]any{"a": json.Number("99999999999999.99")}}))
		}
		s.Advance(24 * time.Hour)
		for _, run := range s.Runs("f")[before:] {
			whole, err := s.Get(run.ID)
			require.NoError(t, err)
			outputs = append(outputs, string(whole.Output))
		}
		return outputs
	}

	old, err := compiler.FlowIn(plan.FirstEdition, "f", source)
	require.NoError(t, err)
	encoded, err := old.Encode()
	require.NoError(t, err)
	_, err = s.Append(protocol.FlowPartition("f"), &protocol.Entry{Deploy: &protocol.Deploy{Flow: "f", Source: source, Plan: encoded}})
	require.NoError(t, err)
	const rounded = `[99999999999999.98,0.30000000000000004,`
	require.Equal(t, []string{rounded + `null]`, rounded + `null]`, rounded + `"2027-01-01T22:00:00Z"]`}, outputsOfADay())

	for _, created := range []bool{true, false} {
		deployed, err := s.Deploy(source)
		require.NoError(t, err)
		require.Equal(t, created, deployed[0].Created)
	}
	const exact = `[99999999999999.99,0.3,`
	require.Equal(t, []string{exact + `null]`, exact + `null]`, exact + `"2027-01-03T07:00:00+09:00"]`}, outputsOfADay())
}

func TestAnEmitNodeStartsAnotherFlow(t *testing.T) {
	e := deployed(t, `{flow: f, nodes: {tell: {type: emit, ref: "orders.${input.kind}", with: {n: 1}}}}`)
	_, err := e.Deploy([]byte(`{flow: g, triggers: [{event: "orders.*"}], nodes: {a: {type: set}}, output: "${input.n}"}`))
	require.NoError(t, err)
	// A value stays within its word of the name.
	for _, kind := range []string{"paid", "paid.twice"} {
		_, err := e.Run("f", map[string]string{"kind": kind})
		require.NoError(t, err)
	}
	require.Len(t, e.Runs("g"), 2)
	_, err = e.Deploy([]byte(`{flow: f, nodes: {tell: {type: emit, ref: "orders.*"}}}`))
	require.Error(t, err)
}
