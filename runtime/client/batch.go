package client

import (
	"context"
	"slices"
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
	if b.waiting = append(b.waiting, p); b.inFlight < batchesInFlight {
		b.inFlight++
		go b.drain()
	}
	return p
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
			batch, bytes = append(batch, next), bytes+next.bytes
		default:
			later = append(later, next)
		}
	}
	gone := seen - len(later)
	clear(b.waiting[:gone])
	if b.waiting = slices.Replace(b.waiting[gone:], 0, len(later), later...); batch == nil {
		b.waiting, b.inFlight = nil, b.inFlight-1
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
