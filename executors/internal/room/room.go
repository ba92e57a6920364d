// Package room bounds the memory that a worker's tasks use for their results, and for transfers of files.
package room

import (
	"context"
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
	// changed is closed when a wait may be over. It is nil while nobody waits.
	changed chan struct{}
}

// A Node is one node of one flow, whose tasks are of like size. With a Ref, it is only the tasks from that queue.
type Node struct{ Flow, ID, Ref string }

// A Hold is the bytes of one attempt.
type Hold struct {
	room     *Room
	node     Node
	bytes    int64
	released bool
}

// New returns a room for so many bytes.
func New(limit int64) *Room { return &Room{limit: limit, byNode: map[Node]int64{}} }

// Hold returns an empty hold for an attempt at a node.
func (r *Room) Hold(node Node) Hold { return Hold{room: r, node: node} }

func (r *Room) admits(node Node) bool {
	modest := r.limit / int64(4*(len(r.byNode)+1))
	return r.used.Load() < r.limit || r.byNode[node] < modest
}

// overflows reports whether the exceptions to the limit have doubled it.
func (r *Room) overflows() bool { return r.used.Load() >= 2*r.limit }

// await calls try under the mutex until it succeeds, or ctx ends.
func (r *Room) await(ctx context.Context, try func() bool) error {
	for {
		r.mutex.Lock()
		if try() {
			r.mutex.Unlock()
			return nil
		}
		if r.changed == nil {
			r.changed = make(chan struct{})
		}
		changed := r.changed
		r.mutex.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (r *Room) wake() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// Wait returns once there is room for more of the node's bytes.
func (h *Hold) Wait(ctx context.Context) error {
	if h.room.used.Load() < h.room.limit {
		return nil
	}
	return h.room.await(ctx, func() bool { return h.room.admits(h.node) })
}

// grow counts bytes that have been read, and returns once more may be. The clock stands still meanwhile.
func (h *Hold) grow(ctx context.Context, bytes int64, clock Clock) error {
	h.room.mutex.Lock()
	h.set(bytes)
	mayRead := h.mayRead()
	h.room.mutex.Unlock()
	if mayRead {
		return nil
	}
	clock.Pause()
	defer clock.Restart()
	return h.room.await(ctx, h.mayRead)
}

func (h *Hold) mayRead() bool {
	r := h.room
	if h.released || r.admits(h.node) {
		return true
	}
	if r.overdrawn == nil {
		r.overdrawn = h
	}
	return r.overdrawn == h
}

// reserve raises the hold to some bytes. Only an empty hold waits for that, so no two wait for each other.
func (h *Hold) reserve(ctx context.Context, bytes int64) error {
	return h.room.await(ctx, func() bool {
		fits := h.room.admits(h.node) && !h.room.overflows()
		if h.bytes == 0 && !fits {
			return false
		}
		h.set(max(h.bytes, bytes))
		// Another goroutine of the attempt may be waiting.
		h.room.wake()
		return true
	})
}

// Set says how many bytes a finished result has.
func (h *Hold) Set(bytes int) {
	h.room.mutex.Lock()
	defer h.room.mutex.Unlock()
	h.set(int64(bytes))
	if !h.room.overflows() {
		h.endOverdraft()
	}
}

// Release ends the hold for good.
func (h *Hold) Release() {
	h.room.mutex.Lock()
	defer h.room.mutex.Unlock()
	h.set(0)
	h.released = true
	h.endOverdraft()
}

func (h *Hold) endOverdraft() {
	if h.room.overdrawn == h {
		h.room.overdrawn = nil
		h.room.wake()
	}
}

func (h *Hold) set(bytes int64) {
	change := bytes - h.bytes
	if change == 0 || h.released {
		return
	}
	r := h.room
	h.bytes = bytes
	r.used.Add(change)
	r.byNode[h.node] += change
	if r.byNode[h.node] == 0 {
		delete(r.byNode, h.node)
	}
	if change < 0 {
		r.wake()
	}
}
