package owner

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

const (
	rowsPerSend = 256
	// maxWaitingRows bounds the rows in memory. Beyond it they are read back from the store.
	maxWaitingRows = 4096
	// Finished runs gather for archiveDelay, or until there are archiveCount, so that chunks are worth their message.
	archiveDelay    = 250 * time.Millisecond
	archiveCount    = 128
	chunksPerTurn   = 8
	maxUnarchived   = 50_000
	unsyncedChores  = 2
	handOverTimeout = time.Second
)

// An outbox tracks how far the stored rows have got. Each number is that of a row.
type outbox struct {
	waiting []*scheduler.Row
	// stored is the last row that has been committed.
	stored atomic.Uint64
	// Rows through taken have been handed on, through sent are in JetStream, and through archived have their runs archived.
	taken, sent, archived uint64
	sending, archiving    bool

	finished     []scheduler.Finished
	archiveAlarm <-chan time.Time
	archiveDue   bool
	// settled holds what was done at the last chores. The oldest has outlived the broker's sync interval.
	settled [unsyncedChores]uint64
}

func (b *outbox) begin(l *ledger) {
	published, last := l.Outbox()
	b.stored.Store(last)
	b.taken, b.sent, b.archived = published, published, published
}

func (b *outbox) add(rows []*scheduler.Row) {
	if b.waiting = append(b.waiting, rows...); len(b.waiting) > maxWaitingRows {
		b.waiting = nil
	}
}

// take returns the next rows to publish, in order.
func (b *outbox) take(l *ledger) (rows []*scheduler.Row, err error) {
	for len(b.waiting) > 0 && b.waiting[0].Number <= b.taken {
		b.waiting = b.waiting[1:]
	}
	limit := int(min(b.stored.Load()-b.taken, rowsPerSend))
	if limit == 0 {
		return nil, nil
	}
	if len(b.waiting) > 0 && b.waiting[0].Number == b.taken+1 {
		count := min(len(b.waiting), limit)
		if rows, b.waiting = b.waiting[:count], b.waiting[count:]; len(b.waiting) == 0 {
			b.waiting = nil
		}
	} else if rows, err = l.Unpublished(b.taken, limit); err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		// The last owner's mark has arrived since this one began.
		b.taken += uint64(limit)
	}
	for _, row := range rows {
		b.taken, b.finished = row.Number, append(b.finished, row.Finished...)
	}
	return rows, nil
}

// done is the last row that needs nothing more.
func (b *outbox) done() uint64 {
	if len(b.finished) == 0 && !b.archiving {
		return b.sent
	}
	return min(b.sent, b.archived)
}

func (o *owner) publish(ctx context.Context) error {
	b := &o.outbox
	if b.sending || len(b.finished) > maxUnarchived {
		return nil
	}
	b.archived = b.done()
	rows, err := b.take(o.ledger)
	if len(rows) > 0 {
		through := b.taken
		b.sending = true
		sender, n := newSender(o.link, o.logger, rows), o.link.Namespace
		o.background(ctx, "publish the outbox", func(ctx context.Context) error {
			return o.remake(ctx, n.EventStream(), o.remake(ctx, n.LifecycleStream(), sender.send(ctx)))
		}, func() { b.sending, b.sent = false, through })
	}
	return err
}

type chunk struct {
	data []byte
	runs []protocol.ArchivedRun
}

func (o *owner) archive(ctx context.Context) error {
	b := &o.outbox
	if b.archiving || len(b.finished) == 0 {
		return nil
	}
	if !b.archiveDue && len(b.finished) < archiveCount {
		if b.archiveAlarm == nil {
			b.archiveAlarm = time.After(archiveDelay)
		}
		return nil
	}
	var chunks []chunk
	for len(b.finished) > 0 && len(chunks) < chunksPerTurn {
		data, runs, rest, err := o.ledger.Pack(b.finished)
		if err != nil {
			return err
		}
		if b.finished = rest; data != nil {
			chunks = append(chunks, chunk{data, runs})
		}
	}
	through := b.archived
	if b.archiveDue = len(b.finished) > 0; !b.archiveDue {
		b.finished, b.archiveAlarm, through = nil, nil, b.taken
	}
	b.archiving = true
	last, head := o.ledger.last, o.ledger.head
	o.background(ctx, "archive finished runs", func(ctx context.Context) error {
		if err := o.confirm(ctx, last, head); err != nil {
			return err
		}
		for ; len(chunks) > 0; chunks = chunks[1:] {
			seq, err := o.log.Archive(ctx, chunks[0].data)
			if err == nil {
				_, err = o.log.Append(ctx, &protocol.Entry{Archived: &protocol.Archived{Seq: seq, Runs: chunks[0].runs}})
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, func() { b.archiving, b.archived = false, max(b.archived, through) })
	return nil
}

// confirm checks, off the loop, that the store has reached a head in this tenure. A chunk that was
// packed from a store that had just gone back would lack parts of its runs.
func (o *owner) confirm(ctx context.Context, last *applied, head store.Head) error {
	if last != nil {
		select {
		case <-last.stored:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	now, err := o.supervisor.Store.Partition(o.partition).Head(ctx)
	if err == nil && (now.Epoch != head.Epoch || now.Position < head.Position) {
		err = store.ErrFenced
		o.fail(err)
	}
	return err
}

// markPublished lets the store drop the rows that are safely in JetStream.
func (o *owner) markPublished() {
	b := &o.outbox
	if published, _ := o.ledger.Outbox(); b.settled[0] > published {
		o.log.Drop(&protocol.Entry{Published: b.settled[0]})
	}
	copy(b.settled[:], b.settled[1:])
	b.settled[len(b.settled)-1] = b.done()
}

// handOver spares the next owner from publishing again what this one has. Unarchived runs are still found through their rows.
func (o *owner) handOver() {
	if published, _ := o.ledger.Outbox(); o.outbox.sent > published {
		ctx, cancel := context.WithTimeout(context.Background(), handOverTimeout)
		defer cancel()
		_, _ = o.log.Append(ctx, &protocol.Entry{Published: o.outbox.done(), Sent: o.outbox.sent}) // at worst, they come twice
	}
}
