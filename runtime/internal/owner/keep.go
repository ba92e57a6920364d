package owner

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/scheduler"
	"github.com/braidflow/braid/scheduler/format1"
)

// confirmation is how long a fault that needs an operator must last on an outside server,
// where a node that is behind may have answered.
const confirmation = 5 * time.Second

func needsOperator(err error) bool {
	return errors.Is(err, broker.ErrWrongLog) ||
		errors.Is(err, scheduler.ErrLaterRelease) ||
		errors.Is(err, format1.ErrUnfaithful)
}

// keep owns a partition, and takes it anew after every failure. Each time it starts from what the store holds.
func (s *Supervisor) keep(ctx context.Context, partition int, fail context.CancelCauseFunc) {
	log := s.Logger.With(zap.Int("partition", partition))
	pauses := backoff.Backoff{First: 50 * time.Millisecond, Last: time.Second}
	var alarmed time.Time
	s.troubles.set(partition, condition{since: time.Now()})
	for again := true; again; again = pauses.Wait(ctx) {
		began := time.Now()
		err := newOwner(s, partition, log).run(ctx)
		if !needsOperator(err) {
			alarmed = time.Time{}
		} else if alarmed.IsZero() {
			alarmed = time.Now()
		}
		if !alarmed.IsZero() && (s.Alone || time.Since(alarmed) > confirmation) {
			fail(err)
		}
		if time.Since(began) > 5*pauses.Last {
			pauses.Reset()
		}
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, ledger.ErrDeposed):
			// It waits to learn whether the partition is still its to take.
			backoff.Sleep(ctx, heartbeat)
		case s.troubles.interrupted(partition, err):
			log.Warn("scheduling is interrupted, and will resume", zap.Error(err))
		}
	}
}
