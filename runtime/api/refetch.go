package api

import (
	"cmp"
	"sync"
	"time"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

// maxRecentBytes limits what is kept of recent fetches. Past it, the oldest are forgotten early.
const maxRecentBytes = 32 << 20

// recentFetches gives the repeat of a fetch the same tasks while their leases last.
// To forget one loses nothing: its leases run out, and the tasks are offered again.
type recentFetches struct {
	mutex  sync.Mutex
	byKey  map[fetchKey]*recentFetch
	oldest []*recentFetch
	bytes  int
}

type fetchKey struct{ key, worker, taskType, ref string }

type recentFetch struct {
	fetchKey
	done  chan struct{}
	tasks []wire.Task
	until time.Time
	bytes int
}

func newRecentFetches() *recentFetches { return &recentFetches{byKey: map[fetchKey]*recentFetch{}} }

// once runs a fetch, unless one with its idempotency key has got tasks, or is about to.
func (r *recentFetches) once(c *call, request client.Fetch, fetch func() ([]wire.Task, error)) (tasks []wire.Task, err error) {
	key := fetchKey{c.request.Header.Get("Idempotency-Key"), request.Worker, request.Type, request.Ref}
	if key.key == "" {
		return fetch()
	}
	for {
		recent, first := r.begin(key)
		if first {
			defer func() { r.finish(recent, tasks, cmp.Or(request.Lease, wire.DefaultLease)) }()
			return fetch()
		}
		select {
		case <-recent.done:
			if len(recent.tasks) > 0 {
				return recent.tasks, nil
			}
		case <-c.Done():
			return nil, c.Err()
		}
	}
}

func (r *recentFetches) begin(key fetchKey) (recent *recentFetch, first bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if recent = r.byKey[key]; recent != nil && (recent.tasks == nil || time.Now().Before(recent.until)) {
		return recent, false
	}
	r.byKey[key] = &recentFetch{fetchKey: key, done: make(chan struct{})}
	return r.byKey[key], true
}

func (r *recentFetches) finish(recent *recentFetch, tasks []wire.Task, lease time.Duration) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	defer close(recent.done)
	if len(tasks) == 0 {
		delete(r.byKey, recent.fetchKey)
		return
	}
	const overhead = 1 << 10
	for _, task := range tasks {
		recent.bytes += len(task.With) + overhead
	}
	recent.tasks, recent.until = tasks, time.Now().Add(lease)
	r.oldest, r.bytes = append(r.oldest, recent), r.bytes+recent.bytes
	for len(r.oldest) > 0 && (r.bytes > maxRecentBytes || time.Now().After(r.oldest[0].until)) {
		gone := r.oldest[0]
		r.oldest[0], r.oldest, r.bytes = nil, r.oldest[1:], r.bytes-gone.bytes
		if r.byKey[gone.fetchKey] == gone {
			delete(r.byKey, gone.fetchKey)
		}
	}
}
