// Package owner runs the scheduler's core against the log and the store. Each partition has one
// owner, which reads a batch, applies it, commits once, and only then lets its effects out.
package owner

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/backoff"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/filestore"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// Config is what a scheduler process needs.
type Config struct {
	Link   *transport.Link
	Store  store.Store
	Files  filestore.Store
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
	members   *members
	troubles  troubles
	preflight preflight

	mutex   sync.Mutex
	serving [protocol.Partitions]*owner
	// share has the partitions that are this process's to own, once they have been dealt.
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
	if !s.Alone && !backoff.Sleep(ctx, greeting) {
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
		s.share = share
		s.dealt = true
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
