package owner

import (
	"cmp"
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/braidflow/braid/runtime/internal/broker"
)

// lookAgain is how often a router that is behind checks that what it waits for has not been deleted.
const lookAgain = time.Second

// A horizon is a time before which all of one stream's events are in the log. Timers that an event could beat wait for it.
// It moves only when they ask, since that takes a request to the broker.
type horizon struct {
	// reached belongs to the owner's loop, which asks for a later one and is told by advance.
	reached time.Time
	asked   chan struct{}
	advance func(to time.Time)
	// target is the stream's end at a time. It belongs to the router, and is nil once that has got there.
	target *jetstream.StreamInfo
	looked time.Time
}

func newHorizon(ctx context.Context, o *owner) *horizon {
	h := &horizon{reached: time.UnixMicro(1), asked: make(chan struct{}, 1)}
	h.advance = func(to time.Time) {
		o.onLoop(ctx, func() error {
			h.reached = cmp.Or(to, o.clock.now())
			return nil
		})
	}
	return h
}

// horizon is the earliest of the routers', or with none, now.
func (r *routing) horizon(now time.Time) time.Time {
	for _, each := range r.horizons {
		if each.reached.Before(now) {
			now = each.reached
		}
	}
	return now
}

// reach asks the routers that have not got as far as a time to say when they have.
func (r *routing) reach(at time.Time) {
	for _, each := range r.horizons {
		if each.reached.Before(at) {
			signal(each.asked)
		}
	}
}

func (h *horizon) aim(at *jetstream.StreamInfo) {
	h.target = at
	h.looked = time.Now()
}

// wanted is ready when it is time to look.
func (h *horizon) wanted() <-chan struct{} {
	if h.target != nil && time.Since(h.looked) < lookAgain {
		return nil // the router's idle turn comes back here
	}
	return h.asked
}

// look finds the stream's end, unless the router is on its way to an earlier one.
func (h *horizon) look(ctx context.Context, js jetstream.JetStream, stream string, through uint64) error {
	info, more, err := broker.End(ctx, js, stream, through)
	switch {
	case err != nil:
		return err
	case !more:
		h.target = nil
		h.advance(info.TimeStamp)
	default:
		h.aim(cmp.Or(h.target, info))
	}
	return nil
}

// passThrough is told the last sequence that the router has dealt with.
func (h *horizon) passThrough(seq uint64) {
	if h.target != nil && (seq >= h.target.State.LastSeq || h.target.State.Msgs == 0) {
		h.advance(h.target.TimeStamp)
		h.target = nil
	}
}

// passMissing lets no timer wait for a stream that is not there.
func (h *horizon) passMissing() { h.advance(time.Time{}) }
