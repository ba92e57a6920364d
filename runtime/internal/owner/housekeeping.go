package owner

import (
	"context"
	"errors"
	"math"
	"time"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/store"
)

// The longest pauses between two turns of each chore. Short margins and retentions shorten them.
const (
	trimInterval   = 15 * time.Second
	expireInterval = 10 * time.Minute
	sweepInterval  = time.Hour
	leastInterval  = 50 * time.Millisecond
)

// A housekeeper drops what is no longer needed. It works beside the owner's loop, and costs a batch nothing.
type housekeeper struct {
	*owner
	// seen is a position that the store had at seenAt. It becomes safe once the store has saved all up to then.
	seen, safe uint64
	seenAt     time.Time
	expiredAt  time.Time
	nextSweep  time.Time
}

func (o *owner) keepHouse(ctx context.Context) {
	h := &housekeeper{owner: o}
	interval := max(min(trimInterval, o.supervisor.Margin.Age/10, o.supervisor.Retention/10), leastInterval)
	for backoff.Sleep(ctx, interval) {
		if err := h.tidy(ctx); err != nil && ctx.Err() == nil {
			o.logger.Warn("old data was not removed; the next turn tries again", zap.Error(err))
		}
	}
}

func (h *housekeeper) tidy(ctx context.Context) error {
	if err := h.findSafePosition(ctx); err != nil {
		return err
	}
	now, err := h.log.Trim(ctx, h.safe, h.supervisor.Margin)
	if err == nil && time.Since(h.expiredAt) > min(expireInterval, h.supervisor.Retention/10) {
		err = h.expire(ctx, now)
	}
	if h.partition == 0 {
		err = errors.Join(err, h.trimEvents(ctx))
	}
	return errors.Join(err, h.sweep(ctx))
}

// sweep lets the store drop what it keeps elsewhere. That takes at most a tenth of the time.
func (h *housekeeper) sweep(ctx context.Context) error {
	sweeper, ok := h.supervisor.Store.(store.Sweeper)
	began := time.Now()
	if !ok || began.Before(h.nextSweep) {
		return nil
	}
	err := sweeper.Sweep(ctx, h.partition, h.log.Window)
	h.nextSweep = began.Add(max(min(sweepInterval, h.supervisor.Margin.Age/10), 10*time.Since(began)))
	return err
}

func (h *housekeeper) findSafePosition(ctx context.Context) error {
	state := h.supervisor.Store
	head, err := state.Partition(h.partition).Head(ctx)
	if err != nil || head.Epoch != h.epoch || head.Position == h.safe {
		return err
	}
	now := time.Now()
	saved, err := state.Saved(ctx)
	if err == nil && !saved.Before(h.seenAt) {
		h.safe = h.seen
		h.seen = head.Position
		h.seenAt = now
	}
	return err
}

func (h *housekeeper) expire(ctx context.Context, now time.Time) error {
	s := h.supervisor
	for more := true; more; {
		reply, err := h.link.Append(ctx, h.partition, &protocol.Entry{Expire: now.Add(-s.Retention)})
		if err != nil {
			return err
		}
		more = reply.Count > 0
	}
	h.expiredAt = time.Now()
	found := make(chan uint64, 1)
	h.onLoop(ctx, func() error {
		oldest, _, err := h.ledger.OldestChunk()
		if err == nil {
			err = h.ledger.Verify(ctx)
		}
		if err == nil {
			found <- oldest
		}
		return err
	})
	select {
	case oldest := <-found:
		return h.log.TrimArchive(ctx, oldest, s.Retention+s.Margin.Age)
	case <-ctx.Done():
		return nil
	}
}

// trimEvents looks after the streams that the partitions share.
func (h *housekeeper) trimEvents(ctx context.Context) error {
	n := h.link.Namespace
	routed := uint64(math.MaxUint64)
	if err := broker.TrimStream(ctx, h.link, n.LifecycleStream(), routed, broker.LifecycleMargin); err != nil {
		return err
	}
	for partition := range protocol.Partitions {
		answer, err := h.link.Ask(ctx, partition, &protocol.Query{Routed: true})
		if err != nil {
			return err
		}
		if answer.Routed != nil {
			routed = min(routed, *answer.Routed)
		}
	}
	return broker.TrimStream(ctx, h.link, n.EventStream(), routed, h.supervisor.Margin)
}

func (o *owner) routed() (*protocol.Answer, error) {
	feeds, err := o.ledger.Feeds()
	for _, feed := range feeds {
		if feed.Stream == "" {
			return &protocol.Answer{Routed: &feed.After, Seen: new(max(feed.After, o.routing.seen.Load()))}, nil
		}
	}
	return &protocol.Answer{}, err
}
