package transport

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/semaphore"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/protocol"
)

const (
	// maxHeld limits the requests that one process holds for a service. The sender of any more asks again.
	maxHeld = 256
	// A service says at each servicePulse that it still has a request. After serviceSilence, either side gives the other up.
	servicePulse   = 500 * time.Millisecond
	serviceSilence = 4 * time.Second
)

// A Service is slow work that any one of several processes may do. Its requests are not stored, and may be of any size.
type Service struct {
	Subject string
	// Slots is how many requests are worked on at once.
	Slots int
	// MaxBytes is how much of a request is read. Answer gets no more than that.
	MaxBytes int
	Answer   func(request []byte) any
}

// Call sends data to a service, and decodes its answer into result. It waits for as long as the service is at work.
func (l *Link) Call(ctx context.Context, subject string, data []byte, result any) error {
	parts := l.split(data)
	r := request{link: l, rest: parts[1:], partition: anyScheduler, nobody: "no scheduler answers"}
	r.build = func(string) (*nats.Msg, error) {
		first := partOf(subject, parts[0], 1, len(parts))
		first.Header.Set(protocol.HeaderWait, "true")
		return first, nil
	}
	return r.do(ctx, result)
}

type server struct {
	Service
	link        *Link
	held, slots *semaphore.Weighted
}

// Serve shares a service's requests with the other processes that serve it. Its stop waits for the work that has begun.
func (l *Link) Serve(service Service) (stop func(), err error) {
	s := &server{service, l, semaphore.NewWeighted(maxHeld), semaphore.NewWeighted(int64(service.Slots))}
	ctx, cancel := context.WithCancel(context.Background())
	subscription, err := l.Conn.QueueSubscribe(s.Subject, "braid", func(msg *nats.Msg) {
		if strings.HasPrefix(msg.Reply, nats.InboxPrefix) && s.held.TryAcquire(1) {
			go s.serve(ctx, msg)
		}
	})
	if err != nil {
		cancel()
		return nil, err
	}
	return sync.OnceFunc(func() {
		_ = subscription.Unsubscribe() // it fails only on a closed connection
		cancel()
		_ = s.held.Acquire(context.Background(), maxHeld) // it fails only if its context ends
	}), nil
}

// serve leaves a request unanswered if it cannot go on, since its sender then asks again.
func (s *server) serve(ctx context.Context, first *nats.Msg) {
	defer s.held.Release(1)
	if first.Header.Get(protocol.HeaderWait) != "" {
		working, done := context.WithCancel(context.Background())
		defer done()
		go s.pulse(working, first.Reply)
	}
	if s.slots.Acquire(ctx, 1) != nil {
		return
	}
	defer s.slots.Release(1)
	if request, err := s.receive(ctx, first); err == nil {
		_ = s.link.Respond(first.Reply, s.Answer(request[:min(len(request), s.MaxBytes)]))
	}
}

// pulse keeps the sender from asking again, which would have the work done twice.
func (s *server) pulse(ctx context.Context, inbox string) {
	for backoff.Sleep(ctx, servicePulse) {
		_ = s.link.Conn.PublishMsg(waitMessage(inbox, "")) // there is another soon
	}
}

func waitMessage(inbox, reply string) *nats.Msg {
	return &nats.Msg{Subject: inbox, Reply: reply, Header: nats.Header{protocol.HeaderWait: {"true"}}}
}

// receive asks for the other parts on a subject of their own, since the queue group would scatter them.
func (s *server) receive(ctx context.Context, first *nats.Msg) ([]byte, error) {
	var total int
	if _, err := fmt.Sscanf(first.Header.Get(protocol.HeaderPart), "1/%d", &total); err != nil || total <= 1 {
		return first.Data, nil
	}
	rest, err := s.link.Conn.SubscribeSync(s.Subject + "." + rand.Text())
	if err != nil {
		return nil, err
	}
	defer func() { _ = rest.Unsubscribe() }() // it fails only on a closed connection
	if err := s.link.Conn.PublishMsg(waitMessage(first.Reply, rest.Subject)); err != nil {
		return nil, err
	}
	data := first.Data
	for number := 2; number <= total && len(data) < s.MaxBytes; number++ {
		part, err := nextPart(ctx, rest, partLabel(number, total))
		if err != nil {
			return nil, err
		}
		data = append(data, part...)
	}
	return data, nil
}

func nextPart(ctx context.Context, parts *nats.Subscription, label string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, serviceSilence)
	defer cancel()
	msg, err := parts.NextMsgWithContext(ctx)
	if err != nil {
		return nil, err
	}
	if msg.Header.Get(protocol.HeaderPart) != label {
		return nil, fmt.Errorf("part %s was lost", label)
	}
	return msg.Data, nil
}
