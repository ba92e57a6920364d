// Package owner runs the scheduler's core against the log and the store. Each partition has one
// owner, which reads a batch, applies it, commits once, and only then lets its effects out.
package owner

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
	"github.com/braidflow/braid/scheduler/format1"
)

// Config is what a scheduler process needs.
type Config struct {
	Link   *transport.Link
	Store  store.Store
	Logger *zap.Logger
	// ID names this process among the members.
	ID       string
	MaxValue int
	// Retention is how long finished runs are kept, and Margin how much of the applied log.
	Retention time.Duration
	Margin    broker.Margin
	// Streams says how to make again a stream of events that someone has deleted.
	Streams broker.StreamOptions
	// Room, if set, says why the disk can take no new work.
	Room func() error
	// Alone says that no other scheduler can exist, so none is waited for at the start.
	Alone bool
	// Observe, if set, is told of each batch. It is called by several partitions at once.
	Observe func(Batch)
}

// A Batch describes one commit.
type Batch struct {
	Partition, Entries int
	// Lag is how long its first entry had been in the log.
	Lag     time.Duration
	Samples []scheduler.Sample
}

// A Supervisor owns this process's share of the partitions.
type Supervisor struct {
	Config
	members  *members
	troubles troubles

	mutex   sync.Mutex
	serving [protocol.Partitions]*owner
	// share marks the partitions that are this process's to own, once they have been dealt.
	share [protocol.Partitions]bool
	dealt bool
	// changed is signalled when a partition begins or ceases to be served.
	changed chan struct{}
}

// New returns a supervisor that has not begun.
func New(config Config) *Supervisor {
	return &Supervisor{Config: config, members: newMembers(config.ID), changed: make(chan struct{}, 1)}
}

// Run schedules until ctx ends, and then hands its partitions over. It returns early only for a fault that needs an operator.
func (s *Supervisor) Run(ctx context.Context) error {
	unsubscribe, err := s.listen()
	if err != nil {
		return err
	}
	defer unsubscribe()
	ctx, fail := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	var stops [protocol.Partitions]context.CancelFunc
	defer func() {
		fail(nil)
		running.Wait()
		_ = s.Link.Announce(&wire.Member{ID: s.ID, Role: wire.RoleScheduler, Leaving: true}) // the others notice the silence too
	}()

	_ = s.Link.Announce(&wire.Member{ID: s.ID, Role: wire.RoleScheduler, Joining: true})
	if !s.Alone && !sleep(ctx, greeting) {
		return nil
	}
	running.Go(func() { s.watchRoom(ctx) })
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for announce := true; ; {
		if announce {
			s.announce()
		}
		share := s.members.share(time.Now())
		s.mutex.Lock()
		s.share, s.dealt = share, true
		s.mutex.Unlock()
		for n, mine := range share {
			if mine && stops[n] == nil {
				owning, stop := context.WithCancel(ctx)
				stops[n] = stop
				running.Go(func() { s.keep(owning, n, fail) })
			} else if !mine && stops[n] != nil {
				stops[n]()
				stops[n] = nil
			}
		}
		select {
		case <-beat.C:
			announce = true
		case <-s.changed:
			announce = true
		case <-s.members.changed:
			announce = false
		case <-ctx.Done():
			if cause := context.Cause(ctx); needsOperator(cause) {
				return cause
			}
			return nil
		}
	}
}

// confirmation is how long such a fault must last on an outside server, where a node that is behind may have answered.
const confirmation = 5 * time.Second

func needsOperator(err error) bool {
	return errors.Is(err, broker.ErrWrongLog) || errors.Is(err, scheduler.ErrLaterRelease) || errors.Is(err, format1.ErrUnfaithful)
}

// keep owns a partition, and takes it anew after every failure. Each time it starts from what the store holds.
func (s *Supervisor) keep(ctx context.Context, partition int, fail context.CancelCauseFunc) {
	log := s.Logger.With(zap.Int("partition", partition))
	const firstPause, lastPause = 50 * time.Millisecond, time.Second
	var alarmed time.Time
	s.troubles.set(partition, condition{since: time.Now()})
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		began := time.Now()
		err := (&owner{supervisor: s, partition: partition, logger: log}).run(ctx)
		if !needsOperator(err) {
			alarmed = time.Time{}
		} else if alarmed.IsZero() {
			alarmed = time.Now()
		}
		if !alarmed.IsZero() && (s.Alone || time.Since(alarmed) > confirmation) {
			fail(err)
		}
		if time.Since(began) > 5*lastPause {
			pause = firstPause
		}
		// One that was deposed waits to learn whether the partition is still its to take.
		if errors.Is(err, errDeposed) {
			pause = max(pause, heartbeat)
		} else if ctx.Err() == nil && s.troubles.interrupted(partition, err) {
			log.Warn("scheduling is interrupted, and will resume", zap.Error(err))
		}
		if !sleep(ctx, pause) {
			return
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Supervisor) setServing(o *owner, serving bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if serving {
		s.serving[o.partition] = o
		s.troubles.set(o.partition, condition{})
	} else if s.serving[o.partition] == o {
		s.serving[o.partition] = nil
	}
	signal(s.changed)
}

func (s *Supervisor) mine() [protocol.Partitions]bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.share
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *Supervisor) owners() (all []*owner) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, o := range s.serving {
		if o != nil {
			all = append(all, o)
		}
	}
	return all
}

// Ready reports whether every partition is served, by this process or another.
func (s *Supervisor) Ready() bool {
	served := map[int]bool{}
	for _, member := range s.members.list(time.Now()) {
		for _, n := range member.Partitions {
			if !member.Unfit {
				served[n] = true
			}
		}
	}
	return len(served) == protocol.Partitions
}

// Settled reports whether Ready holds, and this process has taken up its share.
func (s *Supervisor) Settled() bool {
	s.mutex.Lock()
	settled := s.dealt
	for n, mine := range s.share {
		settled = settled && mine == (s.serving[n] != nil)
	}
	s.mutex.Unlock()
	return settled && s.Ready()
}
