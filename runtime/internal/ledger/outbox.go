package ledger

import (
	"sync/atomic"

	"github.com/braidflow/braid/scheduler"
)

const (
	// RowsPerRead is how many rows of the outbox are handled at once.
	RowsPerRead = 256
	// These bound the rows in memory. Beyond them they are read back from the store.
	maxWaitingRows  = 4096
	maxWaitingBytes = 16 << 20
)

// An Outbox tracks how far a ledger's stored rows have got: their effects are sent, and their runs archived.
// One lot of each is under way at a time. Only Committed may be called beside the goroutine that applies.
type Outbox struct {
	ledger  *Ledger
	waiting []*scheduler.Row
	// waitingBytes counts what has been added since waiting was last empty.
	waitingBytes int
	// stored is the last row that has been committed.
	stored atomic.Uint64
	// Rows through taken have been handed on, through sent are in JetStream, and through archived have their runs archived.
	taken, sent, archived uint64
	// packed is the last row whose runs are all in chunks.
	packed             uint64
	finished           []scheduler.Finished
	sending, archiving bool
}

// NewOutbox begins after the last row that is known to be published. All that was applied must be stored.
func NewOutbox(l *Ledger) *Outbox {
	published, last := l.Outbox()
	b := &Outbox{ledger: l, taken: published, sent: published, archived: published}
	b.stored.Store(last)
	return b
}

// Applied keeps a batch's rows at hand, which spares reading them back.
func (b *Outbox) Applied(batch *Batch) {
	if b.waiting == nil {
		b.waitingBytes = 0
	}
	for _, row := range batch.Rows {
		b.waitingBytes += row.Size()
	}
	b.waiting = append(b.waiting, batch.Rows...)
	if len(b.waiting) > maxWaitingRows || b.waitingBytes > maxWaitingBytes {
		b.waiting = nil
	}
}

// Committed lets a batch's rows be taken.
func (b *Outbox) Committed(batch *Batch) { b.stored.Store(batch.lastRow) }

// Take returns the effects of the next rows, in order. If it took any row, it takes no more until Sent is called.
func (b *Outbox) Take() (effects []scheduler.Effect, took bool, err error) {
	limit := int(min(b.stored.Load()-b.taken, RowsPerRead))
	if b.sending || limit == 0 {
		return nil, false, nil
	}
	b.archived = b.Done()
	rows, err := b.nextRows(limit)
	if err != nil {
		return nil, false, err
	}
	if len(rows) == 0 {
		// The last owner has confirmed them since this one began.
		b.taken += uint64(limit)
	}
	for _, row := range rows {
		b.taken = row.Number
		b.finished = append(b.finished, row.Finished...)
		effects = append(effects, row.Effects...)
	}
	b.sending = true
	return effects, true, nil
}

func (b *Outbox) nextRows(limit int) ([]*scheduler.Row, error) {
	for len(b.waiting) > 0 && b.waiting[0].Number <= b.taken {
		b.waiting = b.waiting[1:]
	}
	if len(b.waiting) == 0 || b.waiting[0].Number != b.taken+1 {
		return b.ledger.Unpublished(b.taken, limit)
	}
	rows := b.waiting[:min(len(b.waiting), limit)]
	b.waiting = b.waiting[len(rows):]
	if len(b.waiting) == 0 {
		b.waiting = nil
	}
	return rows, nil
}

// Sent says that the effects of the last Take have been acknowledged.
func (b *Outbox) Sent() {
	b.sent = b.taken
	b.sending = false
}

// Unpacked counts the finished runs that wait for Pack.
func (b *Outbox) Unpacked() int { return len(b.finished) }

// CanPack reports whether runs wait for Pack, and the chunks of the last one are archived.
func (b *Outbox) CanPack() bool { return len(b.finished) > 0 && !b.archiving }

// Pack makes at most limit chunks of finished runs. Call Archived once they are stored and their entries logged.
func (b *Outbox) Pack(limit int) (chunks []Chunk, err error) {
	chunks, b.finished, err = b.ledger.PackChunks(b.finished, limit)
	if len(b.finished) == 0 {
		b.finished = nil
		b.packed = b.taken
	}
	b.archiving = true
	return chunks, err
}

// Archived ends what Pack began.
func (b *Outbox) Archived() {
	b.archived = max(b.archived, b.packed)
	b.archiving = false
}

// LastSent is the last row whose effects have been acknowledged.
func (b *Outbox) LastSent() uint64 { return b.sent }

// Done is the last row that needs nothing more.
func (b *Outbox) Done() uint64 {
	if len(b.finished) == 0 && !b.archiving {
		return b.sent
	}
	return min(b.sent, b.archived)
}
