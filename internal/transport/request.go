package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	// Patience bounds a request whose context has no earlier deadline.
	Patience = 30 * time.Second
	// handover and election are how long nobody may be listening for those reasons.
	handover = 6 * time.Second
	election = 10 * time.Second

	firstResend = time.Second
	lastResend  = 4 * time.Second
	quickResend = 50 * time.Millisecond
)

// Append adds an entry to a partition's log, and returns the reply once it is committed. It sends
// the entry again until then, so the entry must be idempotent. A refusal is returned as the error.
func (l *Link) Append(ctx context.Context, partition int, entry *protocol.Entry) (*protocol.Reply, error) {
	// What finishes or cancels work is always let through, since that makes room.
	newWork := entry.Starts != nil || entry.Deploy != nil || entry.Draft != nil
	reply := &protocol.Reply{}
	err := l.request(ctx, call{partition, newWork, "no JetStream stream holds the log", reply}, func(inbox string) (*nats.Msg, error) {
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
	})
	if err == nil && reply.Error != nil {
		return nil, reply.Error
	}
	return reply, err
}

// Ask reads from a partition's owner. A refusal is returned as the error.
func (l *Link) Ask(ctx context.Context, partition int, query *protocol.Query) (*protocol.Answer, error) {
	answer := &protocol.Answer{}
	err := l.request(ctx, call{partition, false, "no scheduler answers", answer}, func(string) (*nats.Msg, error) {
		data, err := protocol.Marshal(query)
		return &nats.Msg{Subject: l.Namespace.Query(partition), Data: data}, err
	})
	if err == nil && answer.Error != nil {
		return nil, answer.Error
	}
	return answer, err
}

// brokerAnswer tells JetStream's acknowledgement, which names its stream, from a scheduler's reply.
func brokerAnswer(data []byte) (ack struct {
	Stream *string             `json:"stream"`
	Error  *jetstream.APIError `json:"error"`
}, ok bool) {
	const longest = 1024
	if len(data) > longest || !bytes.Contains(data, []byte(`"stream"`)) {
		return ack, false
	}
	return ack, protocol.Unmarshal(data, &ack) == nil && ack.Stream != nil
}

// Acknowledged returns nil if the answer to a publish says that a stream stored it.
func Acknowledged(answer []byte) error {
	if bytes.HasPrefix(answer, []byte(`{"stream":`)) && !bytes.Contains(answer, []byte(`"error"`)) {
		return nil
	}
	ack, ok := brokerAnswer(answer)
	switch {
	case !ok:
		return jetstream.ErrNoStreamResponse
	case ack.Error != nil:
		return ack.Error
	}
	return nil
}

type call struct {
	partition int
	// newWork is refused while the partition has trouble.
	newWork bool
	// nobody says what it means if nothing listens.
	nobody string
	result any
}

func (l *Link) request(ctx context.Context, c call, build func(inbox string) (*nats.Msg, error)) error {
	if err := l.Trouble(c.partition); err != nil && c.newWork {
		return err
	}
	answers := make(chan *nats.Msg, 8)
	inbox, stop := l.Listen(func(msg *nats.Msg) {
		select {
		case answers <- msg:
		default:
		}
	})
	defer stop()
	msg, err := build(inbox)
	if err != nil {
		return err
	}
	msg.Reply = inbox
	began, pause, stored := time.Now(), firstResend, false
	resend := time.NewTimer(pause)
	defer resend.Stop()
	for send := true; ; {
		// While the connection is down nothing is buffered, so that an outage ends with one copy and not a heap.
		if send && !l.Conn.IsConnected() && !l.Conn.IsClosed() {
			resend.Reset(quickResend)
		} else if send {
			if err := l.Conn.PublishMsg(msg); errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrMaxPayload) {
				return wire.Errorf(wire.Unavailable, "%v", err)
			}
		}
		select {
		case answer := <-answers:
			send = false
			switch ack, isAck := brokerAnswer(answer.Data); {
			case len(answer.Data) == 0 && !stored && l.Trouble(c.partition) != nil && time.Since(began) > troubleLife:
				return cmp.Or(l.Trouble(c.partition), l.unanswered(stored))
			case len(answer.Data) == 0 && !stored && time.Since(began) > l.absence():
				return wire.Errorf(wire.Unavailable, "%s of the namespace %q; is braid serve running on this NATS server?", c.nobody, l.Namespace)
			case len(answer.Data) == 0:
				resend.Reset(quickResend)
				pause = firstResend / 2
			case !isAck:
				return protocol.Unmarshal(answer.Data, c.result)
			case ack.Error == nil:
				stored = true
			case !stored:
				return wire.Errorf(wire.Unavailable, "the log did not take the request: %s; try again later", ack.Error.Description)
			}
		case <-resend.C:
			if time.Since(began) > Patience {
				return l.unanswered(stored)
			}
			if err := l.Trouble(c.partition); err != nil && c.newWork {
				return wire.Errorf(wire.Unavailable, "%v, with the same idempotency key: this request may still take effect", err)
			}
			send, pause = true, min(2*pause, lastResend)
			resend.Reset(pause)
		case <-ctx.Done():
			return errors.Join(l.unanswered(stored), ctx.Err())
		}
	}
}

// absence is how long nobody may be listening before that is an error.
func (l *Link) absence() time.Duration {
	if l.Conn.ConnectedClusterName() != "" {
		return election + handover
	}
	return handover
}

func (l *Link) unanswered(stored bool) error {
	switch {
	case stored:
		return wire.Errorf(wire.Unavailable, "the request is in the log, but no scheduler has answered; it takes effect when one is running")
	case !l.Conn.IsConnected():
		return wire.Errorf(wire.Unavailable, "the connection to NATS is down; try again later")
	}
	return wire.Errorf(wire.Unavailable, "no answer came in time; try again, with the same idempotency key if the request changes anything")
}
