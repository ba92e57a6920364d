package owner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/broker"
	"github.com/braidflow/braid/runtime/internal/store"
)

const choreInterval = time.Second

// An owner serves one partition for one tenure. Only its loop touches the ledger.
type owner struct {
	supervisor *Supervisor
	partition  int
	logger     *zap.Logger
	link       *transport.Link
	log        *broker.Log
	ledger     *ledger
	epoch      uint64

	// helpers are the goroutines that talk to the broker; fail ends the tenure.
	helpers sync.WaitGroup
	fail    context.CancelCauseFunc
	// results carries what they have done back to the loop.
	results   chan func() error
	newWorker chan struct{}

	commits chan *commit
	// committed is signalled when the outbox has new rows.
	committed chan struct{}

	serving  bool
	held     []heldReply
	watchers map[string][]watcher
	clock    clock
	outbox   outbox
	routing  routing
	chores   int
	// appliedAt is when the log stored the entry that was applied last.
	appliedAt time.Time
	wasBusy   bool
}

func (o *owner) run(parent context.Context) (err error) {
	s := o.supervisor
	ctx, fail := context.WithCancelCause(parent)
	defer func() {
		// If a helper has failed, the loop's own error only echoes that.
		fail(err)
		err = context.Cause(ctx)
		o.helpers.Wait()
	}()
	o.link, o.fail, o.watchers = s.Link, fail, map[string][]watcher{}
	o.results, o.newWorker = make(chan func() error), make(chan struct{}, 1)
	if err := o.takeOver(ctx); err != nil {
		return err
	}
	deliveries, queries := make(chan broker.Delivery, batchEntries), make(chan *nats.Msg, queryBacklog)
	position := o.ledger.head.Position
	o.epoch, o.clock.ahead = o.ledger.head.Epoch, o.log.Ahead
	o.commits, o.committed = make(chan *commit), make(chan struct{}, 1)
	o.helpers.Go(func() { fail(o.commitAll(ctx)) })
	o.helpers.Go(func() { fail(o.log.Follow(ctx, position, deliveries)) })
	for !o.ledger.caughtUp() {
		select {
		case first := <-deliveries:
			if err := o.apply(ctx, gather(first, deliveries)); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if err := o.ledger.settle(ctx); err != nil {
		return err
	}
	if err := o.saveUpgrade(ctx); err != nil {
		return err
	}
	subscription, err := o.link.Conn.ChanSubscribe(o.link.Namespace.Query(o.partition), queries)
	if err != nil {
		return err
	}
	defer func() { _ = subscription.Unsubscribe() }()
	s.setServing(o, true)
	defer s.setServing(o, false)
	if err = o.serve(ctx, deliveries, queries); parent.Err() != nil {
		o.handOver()
	}
	return err
}

func (o *owner) takeOver(ctx context.Context) (err error) {
	s := o.supervisor
	if !o.link.Conn.IsConnected() {
		return errors.New("the connection to NATS is down")
	}
	if o.log, err = broker.OpenLog(ctx, o.link, o.partition); err != nil {
		return err
	}
	o.ledger, err = takeOver(ctx, o.partition, o.log, s.Store.Partition(o.partition), protocol.Own{Owner: s.ID, Settings: protocol.Settings{MaxValue: s.MaxValue}})
	return err
}

// saveUpgrade makes a converted store durable before anything is built on it.
func (o *owner) saveUpgrade(ctx context.Context) error {
	if !o.ledger.converted {
		return nil
	}
	for _, cause := range o.ledger.setAside {
		o.logger.Error("a flow no longer compiles, and is set aside with its runs", zap.Error(cause))
	}
	o.logger.Info("the store has been upgraded", zap.Int("format", store.Format))
	_, err := o.supervisor.Store.Saved(ctx)
	return err
}

func (o *owner) serve(ctx context.Context, deliveries chan broker.Delivery, queries chan *nats.Msg) error {
	o.serving = true
	o.releaseHeld()
	o.outbox.begin(o.ledger)
	o.helpers.Go(func() { o.keepHouse(ctx) })
	o.clock.alarm, o.clock.held = time.NewTimer(0), time.Now().Add(routerPatience)
	chores := time.NewTicker(choreInterval)
	defer chores.Stop()
	for err := o.announceBacklog(); ; {
		if err == nil {
			err = o.carryOn(ctx)
		}
		if err != nil {
			return err
		}
		select {
		case first := <-deliveries:
			err = o.apply(ctx, gather(first, deliveries))
		case first := <-queries:
			err = o.answer(ctx, first, queries)
		case <-o.committed:
		case result := <-o.results:
			err = result()
		case <-o.clock.alarm.C:
			o.clock.set = time.Time{}
		case <-o.outbox.archiveAlarm:
			o.outbox.archiveAlarm, o.outbox.archiveDue = nil, true
		case <-o.newWorker:
			err = o.announceBacklog()
		case <-chores.C:
			err = o.doChores(ctx, len(deliveries) > 0)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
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
	o.markPublished()
	// An idle owner would not otherwise see that the store has gone back.
	if o.chores%2 == 0 {
		if err := o.ledger.verify(ctx); err != nil {
			return err
		}
	}
	// Announcements may be lost, so those of waiting tasks are repeated.
	return o.announceBacklog()
}

// background does work off the loop, again and again until it succeeds, and then runs done on the loop.
func (o *owner) background(ctx context.Context, what string, work func(context.Context) error, done func()) {
	o.helpers.Go(func() {
		if o.persist(ctx, what, work) {
			o.onLoop(ctx, func() error { done(); return nil })
		}
	})
}

// onLoop hands work to the loop, and does not wait for it to be done. Its error ends the tenure.
func (o *owner) onLoop(ctx context.Context, work func() error) {
	select {
	case o.results <- work:
	case <-ctx.Done():
	}
}

// remake makes one of Braid's streams of events again if a fault may mean that it was deleted. It returns the fault.
func (o *owner) remake(ctx context.Context, stream string, fault error) error {
	if errors.Is(fault, jetstream.ErrStreamNotFound) || errors.Is(fault, jetstream.ErrNoStreamResponse) {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = broker.CreateStream(ctx, o.link, stream, o.supervisor.Streams) // the fault comes again if this fails
	}
	return fault
}

func (o *owner) persist(ctx context.Context, what string, work func(context.Context) error) bool {
	const firstPause, lastPause = 50 * time.Millisecond, 2 * time.Second
	for pause, said := firstPause, ""; ; pause = min(2*pause, lastPause) {
		began := time.Now()
		err := work(ctx)
		if err == nil {
			return true
		}
		if time.Since(began) > 5*lastPause {
			pause, said = firstPause, ""
		}
		if ctx.Err() == nil && err.Error() != said {
			said = err.Error()
			o.logger.Warn("cannot "+what+"; trying again", zap.Error(err))
		}
		if !sleep(ctx, pause) {
			return false
		}
	}
}
