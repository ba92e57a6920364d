package owner

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	queryBacklog    = 4096
	queriesPerCheck = 64
)

// answer takes the queries that wait, so that one check of the store covers them all.
func (o *owner) answer(ctx context.Context, first *nats.Msg, more chan *nats.Msg) error {
	asked := []*nats.Msg{first}
	for len(more) > 0 && len(asked) < queriesPerCheck {
		asked = append(asked, <-more)
	}
	answers := make([]*protocol.Answer, len(asked))
	var mustVerify bool
	for i, msg := range asked {
		var query protocol.Query
		if err := protocol.Unmarshal(msg.Data, &query); err != nil {
			answers[i] = &protocol.Answer{Error: wire.Errorf(wire.Invalid, "the query cannot be read: %v", err)}
			continue
		}
		answer, err := o.query(&query)
		if err != nil {
			return err
		}
		answers[i] = answer
		// The backlog is only a hint: the claim that follows goes through the log.
		mustVerify = mustVerify || query.Backlog == nil
	}
	if mustVerify {
		if err := o.ledger.Verify(ctx); err != nil {
			return err
		}
	}
	for i, msg := range asked {
		o.respond(msg.Reply, answers[i])
	}
	return nil
}

func (o *owner) query(query *protocol.Query) (*protocol.Answer, error) {
	if query.Routed {
		return o.routed()
	}
	if query.Cursors {
		return o.cursors()
	}
	answer, err := o.ledger.Query(query, o.supervisor.members.serves)
	if err != nil {
		return nil, err
	}
	if run := answer.Run; run != nil && query.Run.Watch != "" && !run.Status.Ended() {
		o.watch(run.ID, query.Run.Watch)
	}
	if answer.Stats != nil {
		answer.Stats.Members = o.supervisor.members.list(time.Now())
	}
	return answer, nil
}
