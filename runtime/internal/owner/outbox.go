package owner

import (
	"context"
	"errors"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/runtime/internal/store"
)

const (
	// Finished runs gather for archiveDelay, or until there are archiveCount, so that chunks are worth their message.
	archiveDelay    = 250 * time.Millisecond
	archiveCount    = 128
	chunksPerTurn   = 8
	maxUnarchived   = 50_000
	unsyncedChores  = 2
	handOverTimeout = time.Second
)

// An outbox adds the timing to the ledger's.
type outbox struct {
	*ledger.Outbox
	archiveAlarm <-chan time.Time
	archiveDue   bool
	// settled holds what was done at the last chores. The oldest has outlived the broker's sync interval.
	settled [unsyncedChores]uint64
}

func (o *owner) publish(ctx context.Context) error {
	if o.outbox.Unpacked() > maxUnarchived {
		return nil
	}
	effects, took, err := o.outbox.Take()
	if !took {
		return err
	}
	sender := &sender{link: o.link, effects: effects}
	o.background(ctx, "publish the outbox", func(ctx context.Context) error {
		err := sender.send(ctx)
		o.remake(ctx, o.link.Namespace.LifecycleStream(), err)
		o.remake(ctx, o.link.Namespace.EventStream(), err)
		return err
	}, o.outbox.Sent)
	return nil
}

func (o *owner) archive(ctx context.Context) error {
	b := &o.outbox
	if !b.CanPack() {
		return nil
	}
	if !b.archiveDue && b.Unpacked() < archiveCount {
		if b.archiveAlarm == nil {
			b.archiveAlarm = time.After(archiveDelay)
		}
		return nil
	}
	chunks, err := b.Pack(chunksPerTurn)
	if err != nil {
		return err
	}
	b.archiveAlarm = nil
	b.archiveDue = b.Unpacked() > 0
	o.background(ctx, "archive finished runs", o.storing(chunks), b.Archived)
	return nil
}

// storing returns the work of archiving chunks. When it is tried again, it goes on with the one that failed.
func (o *owner) storing(chunks []ledger.Chunk) func(context.Context) error {
	// A chunk that was packed from a store that had just gone back would lack parts of its runs.
	verify := o.ledger.VerifyLater()
	return func(ctx context.Context) error {
		if err := verify(ctx); err != nil {
			if errors.Is(err, store.ErrFenced) {
				o.fail(err)
			}
			return err
		}
		for ; len(chunks) > 0; chunks = chunks[1:] {
			entry, err := chunks[0].Store(ctx, o.log)
			if err != nil {
				return err
			}
			if _, err := o.log.Append(ctx, entry); err != nil {
				return err
			}
		}
		return nil
	}
}

// confirmPublished lets the store drop the rows that are safely in JetStream.
func (o *owner) confirmPublished() {
	b := &o.outbox
	if published, _ := o.ledger.Outbox(); b.settled[0] > published {
		o.log.Drop(&protocol.Entry{Published: b.settled[0]})
	}
	copy(b.settled[:], b.settled[1:])
	b.settled[len(b.settled)-1] = b.Done()
}

// handOver spares the next owner from publishing again what this one has.
// Unarchived runs are still found through their rows.
func (o *owner) handOver() {
	if published, _ := o.ledger.Outbox(); o.outbox.LastSent() <= published {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), handOverTimeout)
	defer cancel()
	entry := &protocol.Entry{Published: o.outbox.Done(), Sent: o.outbox.LastSent()}
	_, _ = o.log.Append(ctx, entry) // at worst, they come twice
}
