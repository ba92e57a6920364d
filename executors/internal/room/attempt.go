package room

import (
	"context"
	"io"
)

// small is the size of a result or a file that never waits for room.
const small = 16 << 10

// Holds are those of one attempt.
type Holds struct {
	// Result lasts until the attempt's report is answered, and Transfer until the attempt ends.
	Result, Transfer Hold
}

type holdsKey struct{}

// With returns the context of an attempt. Under any other, Reader and Transfer count nothing.
func With(ctx context.Context, holds *Holds) context.Context {
	return context.WithValue(ctx, holdsKey{}, holds)
}

// Transfer waits until there is room for a buffer of some bytes, which the attempt then keeps.
func Transfer(ctx context.Context, bytes int64) error {
	holds, ok := ctx.Value(holdsKey{}).(*Holds)
	if !ok || bytes < small {
		return nil
	}
	return holds.Transfer.reserve(ctx, bytes)
}

// A Clock times a service, which is not to blame for a wait for room.
type Clock interface {
	Pause()
	Restart()
}

// Reader counts what is read into memory as the attempt's result, and pauses while there is no room.
func Reader(ctx context.Context, from io.Reader, clock Clock) io.Reader {
	holds, ok := ctx.Value(holdsKey{}).(*Holds)
	if !ok {
		return from
	}
	return &reader{ctx: ctx, from: from, hold: &holds.Result, clock: clock}
}

type reader struct {
	ctx   context.Context
	from  io.Reader
	hold  *Hold
	clock Clock
	read  int64
}

func (r *reader) Read(buffer []byte) (int, error) {
	if r.read >= small {
		if err := r.hold.grow(r.ctx, r.read, r.clock); err != nil {
			return 0, err
		}
	}
	n, err := r.from.Read(buffer[:min(len(buffer), small)])
	r.read += int64(n)
	return n, err
}
