package owner

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/scheduler"
)

const (
	// A window is the messages that may wait for their acknowledgement together.
	windowLength = 2048
	windowBytes  = 8 << 20
	ackPatience  = 3 * time.Second
)

// A sender publishes the effects of some rows, in order. After a failure it begins again with the window that failed.
type sender struct {
	link    *transport.Link
	effects []scheduler.Effect
}

func (s *sender) send(ctx context.Context) error {
	for len(s.effects) > 0 {
		count := s.window()
		if err := s.sendWindow(ctx, s.effects[:count]); err != nil {
			return err
		}
		s.effects = s.effects[count:]
	}
	return nil
}

// window counts the effects of the next one.
func (s *sender) window() (count int) {
	for size := 0; count < min(len(s.effects), windowLength) && size < windowBytes; count++ {
		size += len(s.effects[count].Data)
	}
	return count
}

func (s *sender) sendWindow(ctx context.Context, effects []scheduler.Effect) error {
	if !s.link.Conn.IsConnected() {
		return nats.ErrDisconnected
	}
	var acked atomic.Int64
	result := make(chan error, 1)
	inbox, stop := s.link.Listen(func(msg *nats.Msg) {
		if err := transport.Acknowledged(msg.Data); err != nil || acked.Add(1) == int64(len(effects)) {
			select {
			case result <- err:
			default:
			}
		}
	})
	defer stop()
	for i := range effects {
		msg, err := s.message(ctx, &effects[i])
		if err == nil {
			msg.Reply = inbox
			err = s.link.Conn.PublishMsg(msg)
		}
		if err != nil {
			return err
		}
	}
	for before := int64(0); ; before = acked.Load() {
		select {
		case err := <-result:
			return err
		case <-time.After(ackPatience):
			if acked.Load() == before {
				return fmt.Errorf("JetStream acknowledged %d of %d messages", before, len(effects))
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *sender) message(ctx context.Context, effect *scheduler.Effect) (*nats.Msg, error) {
	n := s.link.Namespace
	switch effect.Kind {
	case scheduler.LifecycleEffect:
		return eventMessage(n.Lifecycle(effect.Flow, effect.Name), effect), nil
	case scheduler.EventEffect:
		return s.link.PrepareEvent(ctx, eventMessage(n.Event(effect.Name), effect))
	case scheduler.MailEffect:
		return s.link.Prepare(ctx, n.Log(effect.Partition), effect.Data)
	}
	return nil, errors.New("the outbox holds an effect of an unknown kind")
}

func eventMessage(subject string, effect *scheduler.Effect) *nats.Msg {
	msg := nats.NewMsg(subject)
	msg.Data = effect.Data
	if effect.ID != "" {
		msg.Header.Set(nats.MsgIdHdr, effect.ID)
	}
	if effect.Chain != "" {
		msg.Header.Set(protocol.HeaderChain, effect.Chain)
	}
	return msg
}
