package scheduler_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/rawlog"
	"github.com/braidflow/braid/runtime/flowtest"
	"github.com/braidflow/braid/runtime/wire"
)

// A manual engine has one run, whose tasks the test claims as a worker would.
type manual struct {
	*flowtest.Engine
	t   *testing.T
	run string
}

func newManual(t *testing.T, node string) *manual {
	m := &manual{Engine: flowtest.New(flowtest.Config{}), t: t}
	m.SetWorkers(false)
	m.deploy(node)
	var err error
	m.run, err = m.Start("f", nil)
	require.NoError(t, err)
	return m
}

func (m *manual) deploy(node string) {
	_, err := m.Deploy([]byte("{flow: f, nodes: {a: " + node + "}}"))
	require.NoError(m.t, err)
}

func (m *manual) exchange(id string, request protocol.Exchange) *protocol.Exchanged {
	reply, err := rawlog.Of(m.Engine).Append(protocol.FlowPartition("f"), &protocol.Entry{ID: id, Exchange: &request})
	require.NoError(m.t, err)
	return reply.Exchange
}

func (m *manual) claim(id string) []wire.Task {
	return m.exchange(id, protocol.Exchange{Claims: []protocol.Claim{{Type: "work", Max: 1}}}).Tasks
}

func (m *manual) accepts(report wire.Report) bool {
	return m.exchange("", protocol.Exchange{Reports: []wire.Report{report}}).Refused == nil
}

func TestALateResultIsTakenWhileItsTaskWaitsForARate(t *testing.T) {
	m := newManual(t, `{type: work, rate: {limit: 1, per: 1h}}`)
	token := m.claim("first")[0].Token
	m.Advance(time.Minute)
	require.Empty(t, m.claim("second"))
	require.True(t, m.accepts(wire.Report{Token: token}))
	run, err := m.Get(m.run)
	require.NoError(t, err)
	require.Equal(t, wire.Completed, run.Status)
}

func TestNoCallbackWaitsForAResultThatWasRefused(t *testing.T) {
	m := newManual(t, `{type: work, queue_timeout: 1m, retry: {delay: 1m}}`)
	token := m.claim("first")[0].Token
	// The lease has run out, and the task backs off after its queue timeout.
	m.Advance(90 * time.Second)
	require.False(t, m.accepts(wire.Report{Token: token}))
	m.Advance(time.Minute)
	require.False(t, m.accepts(wire.Report{Token: token, Callback: true}))
	require.Len(t, m.claim("second"), 1)
}

func TestARepeatedClaimGetsNoTaskThatMixesTwoVersions(t *testing.T) {
	m := newManual(t, `{type: work, ref: resize}`)
	first := m.claim("first")
	require.Equal(t, first, m.claim("first"))
	m.deploy(`{type: mq, ref: images}`)
	require.NoError(t, m.Do("", wire.Command{Action: wire.Migrate, Run: m.run}))
	require.Empty(t, m.claim("first"))
	require.True(t, m.accepts(wire.Report{Token: first[0].Token}))
}

func TestALostLeaseIsNotGivenBackOnAnotherVersion(t *testing.T) {
	m := newManual(t, `{type: work, timeout: 1h}`)
	token := m.claim("first")[0].Token
	m.Advance(time.Minute)
	m.deploy(`{type: work, ref: mended}`)
	require.NoError(t, m.Do("", wire.Command{Action: wire.Migrate, Run: m.run}))
	require.False(t, m.accepts(wire.Report{Token: token, Callback: true}))
	require.Equal(t, "mended", m.claim("second")[0].Ref)
}

func TestARestoredLeaseKeepsItsPeriod(t *testing.T) {
	const period = 25 * time.Second
	m := newManual(t, `{type: work}`)
	claim := protocol.Claim{Type: "work", Max: 1, LeaseMS: period.Milliseconds()}
	token := m.exchange("first", protocol.Exchange{Claims: []protocol.Claim{claim}}).Tasks[0].Token
	m.Advance(time.Minute)
	require.Empty(t, m.exchange("", protocol.Exchange{Renew: []string{token}}).Refused)

	m.Advance(period - time.Second)
	require.Empty(t, m.claim("too soon"))
	m.Advance(time.Second)
	require.Len(t, m.claim("second"), 1)
}
