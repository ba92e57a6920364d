package owner

import (
	"errors"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/ledger"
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
	ledger    *ledger.Ledger
	// outbox is nil until the owner has caught up.
	outbox    *ledger.Outbox
	unsent    []scheduler.Effect
	unstored  []ledger.Chunk
	archiving bool
	// routers are those of the epoch routing.
	routers []*router
	routing uint64
}

func (w *world) takeOver(p *simPartition) {
	l := must(ledger.TakeOver(background, p.number, p.log, p.store, protocol.Own{Settings: w.settings}))
	p.epoch = l.Head().Epoch
	p.owners = append(p.owners[max(len(p.owners)-1, 0):], &simOwner{world: w, partition: p, ledger: l})
}

func (o *simOwner) serving() bool { return o.outbox != nil }

func (o *simOwner) crash() {
	o.partition.owners = slices.DeleteFunc(o.partition.owners, func(other *simOwner) bool { return other == o })
}

// trusted reports whether the store is as the owner left it. What is read from one that is not may be anything.
func (o *simOwner) trusted() bool {
	if o.ledger.Verify(background) != nil && !o.partition.store.unfenced {
		o.crash()
		return false
	}
	return true
}

func (o *simOwner) applyBatch() (progress bool) {
	deliveries := o.partition.log.read(o.ledger.Head().Position, 1+o.random.IntN(12))
	if deliveries == nil {
		return false
	}
	stale := o.partition.store.head() != o.ledger.Head()
	batch, err := o.ledger.Apply(deliveries)
	if err == nil && !o.fault(1) {
		err = o.ledger.Commit(background, batch)
	} else if err == nil {
		err = errCrash
	}
	if err != nil && !stale && !errors.Is(err, ledger.ErrDeposed) && !errors.Is(err, store.ErrFenced) && !errors.Is(err, errCrash) {
		check(err)
	}
	if err != nil || o.fault(1) {
		o.crash()
		return true
	}
	if !o.serving() {
		if o.ledger.CaughtUp() {
			o.outbox = ledger.NewOutbox(o.ledger)
		}
		return true
	}
	o.outbox.Applied(batch)
	o.outbox.Committed(batch)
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
	effects, took, err := o.outbox.Take()
	check(err)
	if took {
		o.unsent = effects
	} else if o.unsent == nil {
		return false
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
		o.unsent = nil
		o.outbox.Sent()
	}
	return true
}

// archiveRuns packs chunks in one step, and stores them in a later one.
func (o *simOwner) archiveRuns() (progress bool) {
	if o.outbox.CanPack() {
		o.unstored = must(o.outbox.Pack(2))
		o.archiving = true
		return true
	}
	if !o.archiving {
		return false
	}
	for _, chunk := range o.unstored {
		entry := must(chunk.Store(background, o.partition.log))
		if o.fault(10) {
			o.crash()
			return true
		}
		o.append(entry)
	}
	o.outbox.Archived()
	o.archiving = false
	return true
}

func (o *simOwner) confirmPublished() (progress bool) {
	published, _ := o.ledger.Outbox()
	if progress = o.outbox.Done() > published; progress {
		o.append(&protocol.Entry{Published: o.outbox.Done()})
	}
	return progress
}

func (o *simOwner) tick() (progress bool) {
	progress = must(o.ledger.TickDue(o.now))
	if progress {
		o.append(&protocol.Entry{Tick: true})
	}
	return progress
}

func (o *simOwner) append(entry *protocol.Entry) {
	must(o.partition.log.Append(background, entry))
}

func (o *simOwner) chores() []func() bool {
	return []func() bool{o.publish, o.archiveRuns, o.confirmPublished, o.tick, o.route}
}

// step does one thing that an owner does.
func (o *simOwner) step() {
	if !o.serving() || o.random.IntN(2) == 0 {
		o.applyBatch()
	} else if o.trusted() {
		pick(o.world, o.chores())()
	}
}

// reader returns nil while the partition has no owner whose reads hold.
func (p *simPartition) reader() *ledger.Ledger {
	for _, o := range slices.Clone(p.owners) {
		// A deposed owner whose fence a rollback has revived cannot know it until it reads the log.
		if o.serving() && o.trusted() && o.ledger.Head().Epoch == p.epoch {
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
