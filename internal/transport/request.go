package transport

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/backoff"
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
	// partDelay is added for each stored part, since the scheduler must read them all again for each copy.
	partDelay = 250 * time.Millisecond
)

// A request is a message that is sent again until it is answered.
type request struct {
	link *Link
	// build makes the message, whose answers come to an inbox.
	build func(inbox string) (*nats.Msg, error)
	// rest holds the parts after the first, for a service to ask for.
	rest [][]byte
	// partition is the one that answers, or anyScheduler.
	partition int
	// newWork is refused while the partition has trouble.
	newWork bool
	// nobody says what it means if nothing listens.
	nobody string

	msg    *nats.Msg
	began  time.Time
	stored bool
	pauses backoff.Backoff
	resend *time.Timer
}

const anyScheduler = -1

// do decodes the answer into result.
func (r *request) do(ctx context.Context, result any) (err error) {
	if err := r.refusal(); err != nil {
		return err
	}
	messages := make(chan *nats.Msg, 8)
	inbox, stop := r.link.Listen(func(msg *nats.Msg) {
		select {
		case messages <- msg:
		default:
		}
	})
	defer stop()
	if r.msg, err = r.build(inbox); err != nil {
		return err
	}
	r.msg.Reply = inbox
	r.began = time.Now()
	r.pauses = backoff.Backoff{First: firstResend, Last: lastResend}
	r.resend = time.NewTimer(firstResend)
	defer r.resend.Stop()
	for err = r.send(); err == nil; {
		select {
		case msg := <-messages:
			var answered bool
			answered, err = r.hear(msg)
			if answered {
				return protocol.Unmarshal(msg.Data, result)
			}
		case <-r.resend.C:
			err = r.sendAgain()
		case <-ctx.Done():
			err = errors.Join(r.unanswered(), ctx.Err())
		}
	}
	return err
}

func (r *request) send() error {
	conn := r.link.Conn
	// While the connection is down nothing is buffered, so that an outage ends with one copy and not a heap.
	if !conn.IsConnected() && !conn.IsClosed() {
		r.resendSoon()
		return nil
	}
	parts := strings.Count(r.msg.Header.Get(protocol.HeaderParts), ",")
	r.resend.Reset(r.pauses.Next() + time.Duration(parts)*partDelay)
	err := conn.PublishMsg(r.msg)
	if errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrMaxPayload) {
		return wire.Errorf(wire.Unavailable, "%v", err)
	}
	return nil
}

func (r *request) sendAgain() error {
	if time.Since(r.began) > Patience {
		return r.unanswered()
	}
	if err := r.refusal(); err != nil {
		return wire.Errorf(wire.Unavailable, "%v, with the same idempotency key: this request may still take effect", err)
	}
	return r.send()
}

func (r *request) resendSoon() {
	r.pauses.Reset()
	r.resend.Reset(quickResend)
}

// hear deals with what comes before the answer, and reports whether a message is the answer.
func (r *request) hear(msg *nats.Msg) (answered bool, err error) {
	if msg.Header.Get(protocol.HeaderWait) != "" {
		r.hearService(msg)
		return false, nil
	}
	if len(msg.Data) == 0 {
		return false, r.hearNobody()
	}
	ack := parseAck(msg.Data)
	switch {
	case ack == nil:
		return true, nil
	case ack.Error == nil:
		r.stored = true
	case !r.stored:
		err = wire.Errorf(wire.Unavailable, "the log did not take the request: %s; try again later", ack.Error.Description)
	}
	return false, err
}

// hearService takes a service's word that it has the request, and sends the other parts if it asks for them.
func (r *request) hearService(msg *nats.Msg) {
	r.resend.Reset(serviceSilence)
	if msg.Reply == "" {
		return
	}
	for i, part := range r.rest {
		_ = r.link.Conn.PublishMsg(partOf(msg.Reply, part, i+2, len(r.rest)+1)) // a loss ends in silence, and a resend
	}
}

// hearNobody takes NATS's word that nothing listens, which is an error only if it lasts.
func (r *request) hearNobody() error {
	waited := time.Since(r.began)
	switch {
	case !r.stored && r.trouble() != nil && waited > troubleLife:
		return cmp.Or(r.trouble(), r.unanswered())
	case !r.stored && waited > r.link.absence():
		const format = "%s of the namespace %q; is braid serve running on this NATS server?"
		return wire.Errorf(wire.Unavailable, format, r.nobody, r.link.Namespace)
	}
	r.resendSoon()
	return nil
}

func (r *request) trouble() error {
	if r.partition == anyScheduler {
		return nil
	}
	return r.link.Trouble(r.partition)
}

func (r *request) refusal() error {
	if !r.newWork {
		return nil
	}
	return r.trouble()
}

func (r *request) unanswered() error {
	cause := "no answer came in time; try again, with the same idempotency key if the request changes anything"
	switch {
	case r.stored:
		cause = "the request is in the log, but no scheduler has answered; it takes effect when one is running"
	case !r.link.Conn.IsConnected():
		cause = "the connection to NATS is down; try again later"
	}
	return wire.Errorf(wire.Unavailable, "%s", cause)
}

// absence is how long nobody may be listening before that is an error.
func (l *Link) absence() time.Duration {
	if l.Conn.ConnectedClusterName() != "" {
		return election + handover
	}
	return handover
}
