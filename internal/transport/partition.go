package transport

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Append adds an entry to a partition's log, and returns the reply once it is committed. It sends
// the entry again until then, so the entry must be idempotent. A refusal is returned as the error.
func (l *Link) Append(ctx context.Context, partition int, entry *protocol.Entry) (*protocol.Reply, error) {
	r := request{link: l, partition: partition, nobody: "no JetStream stream holds the log"}
	// What finishes or cancels work is always let through, since that makes room.
	r.newWork = entry.Starts != nil || entry.Deploy != nil || entry.Draft != nil
	r.build = func(inbox string) (*nats.Msg, error) {
		entry.Reply = inbox
		data, err := protocol.Marshal(entry)
		if err != nil {
			return nil, wire.Errorf(wire.Invalid, "the request is not valid JSON: %v", err)
		}
		msg, err := l.Prepare(ctx, l.Namespace.Log(partition), data)
		if err != nil {
			return nil, wire.Errorf(wire.Unavailable, "the log did not take the request: %v", err)
		}
		return msg, nil
	}
	reply := &protocol.Reply{}
	err := r.do(ctx, reply)
	if err == nil && reply.Error != nil {
		return nil, reply.Error
	}
	return reply, err
}

// Ask reads from a partition's owner. A refusal is returned as the error.
func (l *Link) Ask(ctx context.Context, partition int, query *protocol.Query) (*protocol.Answer, error) {
	r := request{link: l, partition: partition, nobody: "no scheduler answers"}
	r.build = func(string) (*nats.Msg, error) {
		data, err := protocol.Marshal(query)
		return &nats.Msg{Subject: l.Namespace.Query(partition), Data: data}, err
	}
	answer := &protocol.Answer{}
	err := r.do(ctx, answer)
	if err == nil && answer.Error != nil {
		return nil, answer.Error
	}
	return answer, err
}
