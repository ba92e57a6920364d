package executors_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// A script answers a worker in a scheduler's place, to bring about orders of events that are rare with a real one.
type script struct {
	t       *testing.T
	link    *link.Link
	entries chan *protocol.Entry
	worker  string
}

var scripted = wire.Task{Token: strings.Repeat("0", protocol.RunIDLength) + ".1.1.proof", Type: jobType}

func startScript(t *testing.T, executor executors.Func) *script {
	l, err := link.Dial(startEngine(t).NATSURL, "scripted")
	require.NoError(t, err)
	s := &script{t: t, link: l, entries: make(chan *protocol.Entry, 64)}
	seen := map[[2]any]bool{}
	_, err = l.Conn.Subscribe(l.Namespace.Log(0), func(msg *nats.Msg) {
		entry := &protocol.Entry{}
		if protocol.Unmarshal(msg.Data, entry) == nil && !seen[[2]any{entry.ID, entry.N}] {
			seen[[2]any{entry.ID, entry.N}] = true
			s.entries <- entry
		}
	})
	require.NoError(t, err)
	presence, err := l.Conn.SubscribeSync(l.Namespace.Presence())
	require.NoError(t, err)
	runWorker(t, l, executors.Config{Lease: time.Hour}, 2, executor)
	t.Cleanup(l.Close)
	_, err = presence.NextMsgWithContext(t.Context())
	require.NoError(t, err)
	return s
}

// claim announces a task, and returns the exchange that the worker sends for it.
func (s *script) claim() *protocol.Entry {
	announcement := &nats.Msg{Subject: s.link.Namespace.Tasks(jobType, "a"), Header: nats.Header{protocol.HeaderBacklog: {protocol.FormatBacklog(0, protocol.Normal)}}}
	require.NoError(s.t, s.link.Conn.PublishMsg(announcement))
	entry := receive(s.t, s.entries)
	s.worker = entry.Exchange.Worker
	return entry
}

func (s *script) answer(entry *protocol.Entry, answer protocol.Exchanged) {
	require.NoError(s.t, (*transport.Link)(s.link).Respond(entry.Reply, &protocol.Reply{Exchange: &answer}))
}

func (s *script) grant(entry *protocol.Entry, tasks ...wire.Task) {
	s.answer(entry, protocol.Exchanged{Tasks: tasks})
}

func (s *script) revoke(tokens ...string) {
	data, err := protocol.Marshal(tokens)
	require.NoError(s.t, err)
	require.NoError(s.t, s.link.Conn.Publish(s.link.Namespace.Worker(s.worker), data))
}

// A call is a running handler, which ignores its context and returns what it is sent.
type call struct {
	ctx    context.Context
	result chan error
}

func steered(calls chan<- call) executors.Func {
	return func(ctx context.Context, _ *executors.Task) (any, error) {
		c := call{ctx, make(chan error)}
		calls <- c
		return "done", <-c.result
	}
}

func TestALateFailureDoesNotHarmTheSameTaskGrantedAgain(t *testing.T) {
	calls := make(chan call, 2)
	s := startScript(t, steered(calls))
	s.grant(s.claim(), scripted)
	old := receive(t, calls)
	s.revoke(scripted.Token)
	receive(t, old.ctx.Done())
	s.grant(s.claim(), scripted)
	fresh := receive(t, calls)

	old.result <- errors.New("cancelled")
	next := s.claim()
	require.Empty(t, next.Exchange.Reports)
	require.Equal(t, 1, next.Exchange.Claims[0].Max, "only the old attempt's slot is free")
	s.grant(next)
	fresh.result <- nil
	require.Equal(t, []wire.Report{{Token: scripted.Token, Output: wire.JSON(`"done"`)}}, receive(t, s.entries).Exchange.Reports)
}

func TestAGrantOfARunningTaskStartsNothing(t *testing.T) {
	calls := make(chan call, 2)
	s := startScript(t, steered(calls))
	s.grant(s.claim(), scripted)
	only := receive(t, calls)
	s.grant(s.claim(), scripted)
	s.grant(s.claim())
	only.result <- nil
	require.Len(t, receive(t, s.entries).Exchange.Reports, 1)
	require.Empty(t, calls)
}

func TestALateRefusalDoesNotCancelALaterGrant(t *testing.T) {
	calls := make(chan call, 2)
	s := startScript(t, steered(calls))
	other := scripted
	other.Token += "2"
	s.grant(s.claim(), scripted, other)
	first, second := receive(t, calls), receive(t, calls)
	first.result <- nil
	slow := receive(t, s.entries)
	second.result <- nil
	quick := receive(t, s.entries)
	again := wire.Task{Token: slow.Exchange.Reports[0].Token, Type: jobType}
	s.grant(quick, again)
	fresh := receive(t, calls)

	s.answer(slow, protocol.Exchanged{Refused: map[string]*wire.Error{again.Token: wire.Errorf(wire.Conflict, "over")}})
	s.claim()
	require.NoError(t, fresh.ctx.Err())
	fresh.result <- nil
}

func TestARevocationThatOvertakesItsGrantStillCancels(t *testing.T) {
	calls := make(chan call, 2)
	s := startScript(t, steered(calls))
	witness := scripted
	witness.Token += "2"
	s.grant(s.claim(), witness)
	first := receive(t, calls)
	claim := s.claim()
	s.revoke(scripted.Token, witness.Token)
	receive(t, first.ctx.Done())
	s.grant(claim, scripted)
	overtaken := receive(t, calls)

	renewal := receive(t, s.entries)
	require.Equal(t, []string{scripted.Token}, renewal.Exchange.Renew)
	s.answer(renewal, protocol.Exchanged{Refused: map[string]*wire.Error{scripted.Token: wire.Errorf(wire.Conflict, "over")}})
	receive(t, overtaken.ctx.Done())
	close(first.result)
	close(overtaken.result)
}
