package ledger

import (
	"context"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
)

// An Archive holds a partition's finished runs, in chunks.
type Archive interface {
	// Archive stores a chunk, and returns its sequence.
	Archive(ctx context.Context, chunk []byte) (uint64, error)
	// Chunk returns what Archive stored, or nil if it is gone.
	Chunk(ctx context.Context, seq uint64) ([]byte, error)
}

// A Journal is what taking a partition over needs of its log.
type Journal interface {
	Archive
	// Continues checks that the log holds the entry that the store ends with, and those that follow it.
	Continues(ctx context.Context, head store.Head) error
	Append(ctx context.Context, entry *protocol.Entry) (uint64, error)
}

// A Delivery is an entry as the log holds it.
type Delivery struct {
	scheduler.Logged
	// Mark tells this entry from another that a different log has at the same sequence.
	Mark string
	Size int
	// Fault says why the message is no entry. It is then applied as an empty one.
	Fault error
}

// Limits of one batch.
const (
	BatchEntries = 512
	batchBytes   = 1 << 20
)

// Gather makes a batch of one delivery and those that are already waiting. It never waits for more.
func Gather(first Delivery, more <-chan Delivery) []Delivery {
	batch := []Delivery{first}
	for size := first.Size; len(more) > 0 && len(batch) < BatchEntries && size < batchBytes; {
		next := <-more
		batch = append(batch, next)
		size += next.Size
	}
	return batch
}

// nextBatch waits for a delivery, and gathers those behind it.
func nextBatch(ctx context.Context, deliveries <-chan Delivery) ([]Delivery, error) {
	select {
	case first := <-deliveries:
		return Gather(first, deliveries), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func entriesOf(deliveries []Delivery) []scheduler.Logged {
	entries := make([]scheduler.Logged, len(deliveries))
	for i := range deliveries {
		entries[i] = deliveries[i].Logged
	}
	return entries
}
