package client

import (
	"context"
	"sync"
)

// Requests that are made while others are on their way share an entry, and so one write to disk.
const (
	batchesInFlight = 2
	batchLength     = 500
	batchBytes      = 512 << 10
)

// A batcher sends one kind of request to one partition.
type batcher[Request, Result any] struct {
	// send gives each of a batch its result, or all of them an error.
	send func(batch []*pending[Request, Result]) error
	// joins, if set, says whether a request may go with those in a batch. If not, it goes with a later one.
	joins func(batch []*pending[Request, Result], next *Request) bool

	mutex    sync.Mutex
	waiting  []*pending[Request, Result]
	inFlight int
}

type pending[Request, Result any] struct {
	request Request
	bytes   int
	ctx     context.Context
	// done is closed once result and err are set.
	done   chan struct{}
	result Result
	err    error
}

// add queues a request, which is made in its turn.
func (b *batcher[Request, Result]) add(ctx context.Context, bytes int, request func() Request) *pending[Request, Result] {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	p := &pending[Request, Result]{request: request(), bytes: bytes, ctx: ctx, done: make(chan struct{})}
	b.waiting = append(b.waiting, p)
	if b.inFlight < batchesInFlight {
		b.inFlight++
		go b.drain()
	}
	return p
}

// do adds a small request, and waits for its result.
func (b *batcher[Request, Result]) do(ctx context.Context, request Request) (result Result, err error) {
	p := b.add(ctx, 0, func() Request { return request })
	if !p.answered() {
		return result, ctx.Err()
	}
	return p.result, p.err
}

func (b *batcher[Request, Result]) drain() {
	for batch := b.take(); batch != nil; batch = b.take() {
		err := b.send(batch)
		for _, p := range batch {
			p.err = err
			close(p.done)
		}
	}
}

// take removes the next batch from those that wait. If there is none, the caller is no longer in flight.
func (b *batcher[Request, Result]) take() (batch []*pending[Request, Result]) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	var later []*pending[Request, Result]
	seen := 0
	for bytes := 0; seen < len(b.waiting) && len(batch)+len(later) < batchLength && bytes < batchBytes; seen++ {
		switch next := b.waiting[seen]; {
		case next.ctx.Err() != nil:
			next.err = next.ctx.Err()
			close(next.done)
		case batch == nil || b.joins == nil || b.joins(batch, &next.request):
			batch = append(batch, next)
			bytes += next.bytes
		default:
			later = append(later, next)
		}
	}
	// Those that go later move up to just before the ones that were not seen.
	gone := seen - len(later)
	clear(b.waiting[:gone])
	b.waiting = b.waiting[gone:]
	copy(b.waiting, later)
	if batch == nil {
		b.waiting = nil
		b.inFlight--
	}
	return batch
}

// answered waits, and reports whether the answer came before the caller gave up.
func (p *pending[Request, Result]) answered() bool {
	select {
	case <-p.done:
		return true
	case <-p.ctx.Done():
		return false
	}
}
