package ledger

import (
	"context"

	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/scheduler"
	"github.com/braidflow/braid/scheduler/format1"
)

// reader lends the core the context of one term.
type reader struct {
	ctx     context.Context
	ledger  *Ledger
	archive Archive
}

func (r reader) Get(keys []string) ([][]byte, error) {
	if err := r.ledger.settle(r.ctx); err != nil {
		return nil, err
	}
	return r.ledger.store.Get(r.ctx, keys)
}

func (r reader) Scan(span scheduler.Range) ([]string, error) {
	if err := r.ledger.settle(r.ctx); err != nil {
		return nil, err
	}
	return r.ledger.store.Scan(r.ctx, span)
}

func (r reader) Verify() error { return r.ledger.Verify(r.ctx) }

func (r reader) Chunk(seq uint64) ([]byte, error) {
	chunk, err := r.archive.Chunk(r.ctx, seq)
	if err != nil {
		return nil, err
	}
	return format1.Chunk(chunk)
}

// settle waits until the store holds all that was applied.
func (l *Ledger) settle(ctx context.Context) error {
	if err := awaitCommit(ctx, l.last); err != nil {
		return err
	}
	l.last = nil
	return nil
}

func awaitCommit(ctx context.Context, batch *Batch) error {
	if batch == nil {
		return nil
	}
	select {
	case <-batch.stored:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Verify checks that the store is still as this ledger left it, so that what was read from it is true.
func (l *Ledger) Verify(ctx context.Context) error {
	if err := l.settle(ctx); err != nil {
		return err
	}
	head, err := l.store.Head(ctx)
	if err == nil && head != l.head {
		return store.ErrFenced
	}
	return err
}

// VerifyLater returns a Verify of the reads so far, which another goroutine may call while the ledger moves on.
func (l *Ledger) VerifyLater() func(context.Context) error {
	last, reached := l.last, l.head
	return func(ctx context.Context) error {
		if err := awaitCommit(ctx, last); err != nil {
			return err
		}
		head, err := l.store.Head(ctx)
		if err == nil && (head.Epoch != reached.Epoch || head.Position < reached.Position) {
			return store.ErrFenced
		}
		return err
	}
}
