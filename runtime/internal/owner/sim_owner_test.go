package owner

import (
	"context"
	"errors"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// A simPartition may have several owners that each believe it is theirs.
type simPartition struct {
	number int
	log    *simLog
	store  *simStore
	owners []*simOwner
	epoch  uint64
}

// A simOwner drives the real ledger and outbox, one step at a time, and may crash between any two.
type simOwner struct {
	*world
	partition *simPartition
	ledger    *ledger
	outbox    outbox
	serving   bool
	unsent    []scheduler.Effect
	// routers are those of the epoch routing.
	routers []*router
	routing uint64
}

func (w *world) takeOver(p *simPartition) {
	l := must(takeOver(context.Background(), p.number, p.log, p.store, protocol.Own{}))
	p.epoch = l.head.Epoch
	p.owners = append(p.owners[max(len(p.owners)-1, 0):], &simOwner{world: w, partition: p, ledger: l})
}

func (o *simOwner) crash() {
	o.partition.owners = slices.DeleteFunc(o.partition.owners, func(other *simOwner) bool { return other == o })
}

// trusted reports whether the store is as the owner left it. What is read from one that is not may be anything.
func (o *simOwner) trusted() bool {
	if o.ledger.verify(context.Background()) != nil && !o.partition.store.unfenced {
		o.crash()
		return false
	}
	return true
}

func (o *simOwner) applyBatch() (progress bool) {
	deliveries := o.partition.log.read(o.ledger.head.Position, 1+o.random.IntN(12))
	if deliveries == nil {
		return false
	}
	stale := o.partition.store.head != o.ledger.head
	batch, err := o.ledger.apply(deliveries)
	if err == nil && !o.fault(1) {
		err = o.ledger.commit(context.Background(), batch)
	} else if err == nil {
		err = errCrash
	}
	if err != nil && !stale && !errors.Is(err, errDeposed) && !errors.Is(err, store.ErrFenced) && !errors.Is(err, errCrash) {
		check(err)
	}
	if err != nil || o.fault(1) {
		o.crash()
		return true
	}
	if !o.serving {
		if o.serving = o.ledger.caughtUp(); o.serving {
			o.outbox.begin(o.ledger)
		}
		return true
	}
	o.outbox.add(batch.Rows)
	_, last := o.ledger.Outbox()
	o.outbox.stored.Store(last)
	for i, reply := range batch.Replies {
		if reply != nil && !o.fault(5) {
			o.answered(deliveries[i].Entry.Reply, reply)
		}
	}
	return true
}

var errCrash = errors.New("crash")

// publish sends effects in order. One may be lost while later ones arrive, and then all are sent again.
func (o *simOwner) publish() (progress bool) {
	b := &o.outbox
	if o.unsent == nil {
		b.archived = b.done()
		taken := b.taken
		for _, row := range must(b.take(o.ledger)) {
			o.unsent = append(o.unsent, row.Effects...)
		}
		if b.taken == taken {
			return false
		}
	}
	var lost bool
	for _, effect := range o.unsent {
		switch {
		case o.fault(1):
			o.crash()
			return true
		case o.fault(3):
			lost = true
		case effect.Kind == scheduler.MailEffect:
			o.partitions[effect.Partition].log.store(effect.Data)
		case effect.Kind == scheduler.LifecycleEffect:
			o.hear(effect.Data)
		}
	}
	if !lost || o.planted == unacknowledgedOutbox {
		o.unsent, b.sent = nil, b.taken
	}
	return true
}

func (o *simOwner) archiveRuns() (progress bool) {
	b := &o.outbox
	if len(b.finished) == 0 {
		return false
	}
	chunk, runs, rest, err := o.ledger.Pack(b.finished)
	check(err)
	if b.finished = rest; chunk != nil {
		if o.archive = append(o.archive, chunk); o.fault(10) {
			o.crash()
			return true
		}
		o.append(&protocol.Entry{Archived: &protocol.Archived{Seq: uint64(len(o.archive)), Runs: runs}})
	}
	return true
}

func (o *simOwner) markPublished() (progress bool) {
	published, _ := o.ledger.Outbox()
	if progress = o.outbox.done() > published; progress {
		o.append(&protocol.Entry{Published: o.outbox.done()})
	}
	return progress
}

func (o *simOwner) tick() (progress bool) {
	next := must(o.ledger.NextTimer(o.now))
	if progress = !next.IsZero() && !next.After(o.now); progress {
		o.append(&protocol.Entry{Tick: true})
	}
	return progress
}

func (o *simOwner) append(entry *protocol.Entry) {
	must(o.partition.log.Append(context.Background(), entry))
}

func (o *simOwner) chores() []func() bool {
	return []func() bool{o.publish, o.archiveRuns, o.markPublished, o.tick, o.route}
}

// step does one thing that an owner does.
func (o *simOwner) step() {
	if !o.serving || o.random.IntN(2) == 0 {
		o.applyBatch()
	} else if o.trusted() {
		pick(o.world, o.chores())()
	}
}

// reader returns nil while the partition has no owner whose reads hold.
func (p *simPartition) reader() *ledger {
	for _, o := range slices.Clone(p.owners) {
		// A deposed owner whose fence a rollback has revived cannot know it until it reads the log.
		if o.serving && o.trusted() && o.ledger.head.Epoch == p.epoch {
			return o.ledger
		}
	}
	return nil
}

// ask returns nil while the partition has no reader.
func (w *world) ask(partition int, query *protocol.Query) *protocol.Answer {
	l := w.partitions[partition].reader()
	if l == nil {
		return nil
	}
	answer := must(l.Query(query, func(taskType, _ string) bool { return slices.Contains(servedTypes, taskType) }))
	expect(answer.Error == nil || answer.Error.Code != wire.Internal, "a query failed: %v", answer.Error)
	return answer
}

func (w *world) askAbout(run string, query *protocol.Query) *protocol.Answer {
	partition, _ := protocol.RunPartition(run)
	return w.ask(partition, query)
}
