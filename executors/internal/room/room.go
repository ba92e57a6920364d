// Package room bounds the memory of a worker's results, from when they are read until they are reported.
package room

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
)

// A Room counts bytes. When it is full, the nodes that hold much of it wait, and the others go on.
type Room struct {
	limit int64
	used  atomic.Int64

	mutex  sync.Mutex
	byNode map[Node]int64
	// overdrawn may read on while the room is full. Otherwise, results that are half read could fill it for good.
	overdrawn *Hold
	// freed is closed when bytes are released. It is nil while nobody waits.
	freed chan struct{}
}

// A Node is one node of one flow. Its tasks have results of like size.
type Node struct{ Flow, ID string }

// A Hold is the bytes of one attempt.
type Hold struct {
	room  *Room
	node  Node
	bytes int64
}

// New returns a room for so many bytes.
func New(limit int64) *Room { return &Room{limit: limit, byNode: map[Node]int64{}} }

// Hold returns an empty hold for an attempt at a node.
func (r *Room) Hold(node Node) Hold { return Hold{room: r, node: node} }

// Wait returns once the node's results leave room for more, or ctx ends.
func (h *Hold) Wait(ctx context.Context) error { return h.wait(ctx, false) }

func (h *Hold) wait(ctx context.Context, mayOverdraw bool) error {
	for h.room.used.Load() >= h.room.limit {
		freed := h.room.admit(h, mayOverdraw)
		if freed == nil {
			break
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// admit returns nil, or the channel to wait on.
func (r *Room) admit(h *Hold, mayOverdraw bool) <-chan struct{} {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	modest := r.limit / int64(4*(len(r.byNode)+1))
	if r.used.Load() < r.limit || r.byNode[h.node] < modest {
		return nil
	}
	if mayOverdraw && (r.overdrawn == nil || r.overdrawn == h) {
		r.overdrawn = h
		return nil
	}
	if r.freed == nil {
		r.freed = make(chan struct{})
	}
	return r.freed
}

// Set says how many bytes the attempt holds now. With 0, it is done with the room.
func (h *Hold) Set(bytes int) {
	change := int64(bytes) - h.bytes
	if change == 0 {
		return
	}
	r := h.room
	r.mutex.Lock()
	defer r.mutex.Unlock()
	h.bytes += change
	r.used.Add(change)
	r.byNode[h.node] += change
	if r.byNode[h.node] == 0 {
		delete(r.byNode, h.node)
	}
	if bytes == 0 && r.overdrawn == h {
		r.overdrawn = nil
	}
	if change < 0 && r.freed != nil {
		close(r.freed)
		r.freed = nil
	}
}

type holdKey struct{}

// With returns a context under which Reader counts against a hold.
func With(ctx context.Context, h *Hold) context.Context { return context.WithValue(ctx, holdKey{}, h) }

// Reader counts what is read into memory against the hold of ctx, if it has one, and pauses while there is no room.
func Reader(ctx context.Context, from io.Reader) io.Reader {
	hold, ok := ctx.Value(holdKey{}).(*Hold)
	if !ok {
		return from
	}
	return &reader{ctx: ctx, from: from, hold: hold}
}

type reader struct {
	ctx  context.Context
	from io.Reader
	hold *Hold
	read int
}

// step is how much is read between two looks at the room. A result of less never waits.
const step = 16 << 10

func (r *reader) Read(buffer []byte) (int, error) {
	if r.read >= step {
		r.hold.Set(r.read)
		if err := r.hold.wait(r.ctx, true); err != nil {
			return 0, err
		}
	}
	n, err := r.from.Read(buffer[:min(len(buffer), step)])
	r.read += n
	return n, err
}
