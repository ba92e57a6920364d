package owner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/runtime/internal/store"
)

const choreInterval = time.Second

// An owner serves one partition for one term. Only its loop touches the ledger.
type owner struct {
	supervisor *Supervisor
	partition  int
	logger     *zap.Logger
	link       *transport.Link
	log        *broker.Log
	ledger     *ledger.Ledger
	epoch      uint64

	// helpers are the goroutines that talk to the broker; fail ends the term.
	helpers sync.WaitGroup
	fail    context.CancelCauseFunc
	// results carries what they have done back to the loop.
	results   chan func() error
	newWorker chan struct{}

	// rest holds the deliveries that did not fit in the last batch.
	rest    chan []ledger.Delivery
	commits chan *commit
	// committed is signalled when the outbox has new rows.
	committed chan struct{}

	held      []heldReply
	heldBytes int
	watchers  map[string][]watcher
	clock     clock
	outbox    outbox
	routing   routing
	chores    int
	// appliedAt is when the log stored the entry that was applied last.
	appliedAt time.Time
	wasBusy   bool
}

func newOwner(s *Supervisor, partition int, logger *zap.Logger) *owner {
	return &owner{
		supervisor: s,
		partition:  partition,
		logger:     logger,
		link:       s.Link,
		results:    make(chan func() error),
		newWorker:  make(chan struct{}, 1),
		rest:       make(chan []ledger.Delivery, 1),
		commits:    make(chan *commit),
		committed:  make(chan struct{}, 1),
		watchers:   map[string][]watcher{},
	}
}

func (o *owner) run(parent context.Context) (err error) {
	ctx, fail := context.WithCancelCause(parent)
	o.fail = fail
	defer func() {
		// If a helper has failed, the loop's own error only echoes that.
		fail(err)
		err = context.Cause(ctx)
		o.helpers.Wait()
	}()
	if err := o.takeOver(ctx); err != nil {
		return err
	}
	deliveries := make(chan ledger.Delivery, ledger.BatchEntries)
	position := o.ledger.Head().Position
	o.helpers.Go(func() { fail(o.commitAll(ctx)) })
	o.helpers.Go(func() { fail(o.log.Follow(ctx, position, deliveries)) })
	if err := o.ledger.CatchUp(ctx, deliveries, o.submitQuietly); err != nil {
		return err
	}
	if o.ledger.Converted {
		// The checkpoint spares a crash another conversion. The log is trimmed only behind what is saved.
		if _, err := o.supervisor.Store.Saved(ctx); err != nil {
			return err
		}
	}
	queries := make(chan *nats.Msg, queryBacklog)
	subscription, err := o.link.Conn.ChanSubscribe(o.link.Namespace.Query(o.partition), queries)
	if err != nil {
		return err
	}
	defer func() { _ = subscription.Unsubscribe() }()
	o.supervisor.setServing(o, true)
	defer o.supervisor.setServing(o, false)
	err = o.serve(ctx, deliveries, queries)
	if parent.Err() != nil {
		o.handOver()
	}
	return err
}

func (o *owner) takeOver(ctx context.Context) (err error) {
	s := o.supervisor
	if !o.link.Conn.IsConnected() {
		return errors.New("the connection to NATS is down")
	}
	if err := s.preflight.clear(ctx, &s.Config, o.partition); err != nil {
		return err
	}
	o.log, err = broker.OpenLog(ctx, o.link, o.partition)
	if err != nil {
		return err
	}
	own := protocol.Own{Owner: s.ID, Settings: protocol.DefaultSettings()}
	own.MaxValue = s.MaxValue
	o.ledger, err = ledger.TakeOver(ctx, o.partition, o.log, s.Store.Partition(o.partition), own)
	if err != nil {
		return err
	}
	if o.ledger.Converted {
		o.logger.Info("the store has been upgraded", zap.Int("format", store.Format))
	}
	for _, cause := range o.ledger.SetAside {
		o.logger.Error("a version no longer compiles, and is set aside with its runs", zap.Error(cause))
	}
	o.epoch = o.ledger.Head().Epoch
	o.clock.ahead = o.log.Ahead
	return nil
}

func (o *owner) serve(ctx context.Context, deliveries chan ledger.Delivery, queries chan *nats.Msg) error {
	o.releaseHeld()
	o.outbox.Outbox = ledger.NewOutbox(o.ledger)
	o.helpers.Go(func() { o.keepHouse(ctx) })
	if o.partition == 0 {
		o.helpers.Go(func() { o.sweepFiles(ctx) })
	}
	o.clock.alarm = time.NewTimer(0)
	chores := time.NewTicker(choreInterval)
	defer chores.Stop()
	troubles := &o.supervisor.troubles
	defer troubles.resting(o.partition)
	for work := o.announceBacklog; ; {
		troubles.working(o.partition)
		if err := work(); err != nil {
			return err
		}
		if err := o.carryOn(ctx); err != nil {
			return err
		}
		troubles.resting(o.partition)
		work = o.await(ctx, deliveries, queries, chores.C)
	}
}

// await returns the loop's next piece of work.
func (o *owner) await(ctx context.Context, deliveries chan ledger.Delivery, queries chan *nats.Msg, chores <-chan time.Time) func() error {
	next := deliveries
	if len(o.rest) > 0 {
		next = nil
	}
	select {
	case rest := <-o.rest:
		return func() error { return o.apply(ctx, rest) }
	case first := <-next:
		return func() error { return o.apply(ctx, ledger.Gather(first, deliveries)) }
	case first := <-queries:
		return func() error { return o.answer(ctx, first, queries) }
	case result := <-o.results:
		return result
	case <-o.newWorker:
		return o.announceBacklog
	case <-chores:
		return func() error { return o.doChores(ctx, len(deliveries)+len(o.rest) > 0) }
	case <-o.clock.alarm.C:
		o.clock.set = time.Time{}
	case <-o.outbox.archiveAlarm:
		o.outbox.archiveAlarm = nil
		o.outbox.archiveDue = true
	case <-o.committed:
	case <-ctx.Done():
	}
	return func() error { return context.Cause(ctx) }
}

// carryOn starts whatever the last step has made due.
func (o *owner) carryOn(ctx context.Context) error {
	for _, next := range [...]func(context.Context) error{o.route, o.keepTime, o.publish, o.archive} {
		if err := next(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (o *owner) doChores(ctx context.Context, busy bool) error {
	o.chores++
	var now condition
	// After a lull, the last entry is old though the next is not, so it takes two turns to tell.
	if busy && o.wasBusy {
		now.behind = o.clock.now().Sub(o.appliedAt)
	}
	o.wasBusy = busy
	o.supervisor.troubles.set(o.partition, now)
	o.forgetWatchers()
	o.confirmPublished()
	// An idle owner would not otherwise see that the store has gone back.
	if o.chores%2 == 0 {
		if err := o.ledger.Verify(ctx); err != nil {
			return err
		}
	}
	// Announcements may be lost, so those of waiting tasks are repeated.
	return o.announceBacklog()
}
