package client

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/braidflow/braid/internal/claim"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// A queue is what the fetches of one type and ref share.
// A new task wakes few of those that wait, however many there are.
type queue struct {
	client      *Client
	watch       claim.Watch
	claims      [protocol.Partitions]batcher[claimRequest, []wire.Task]
	keyedClaims [protocol.Partitions]batcher[claimRequest, []wire.Task]
	pins        [protocol.Partitions]batcher[protocol.Pin, protocol.Pin]
	wake        chan struct{}
	// polled is closed once the first poll has ended, or has taken too long.
	polled chan struct{}

	mutex   sync.Mutex
	backlog claim.Backlog
	workers map[string]*demand
	// used is when a fetch last left.
	used time.Time
}

// A demand is the number of tasks that one worker's fetches want, now and at most since it was last announced.
type demand struct {
	now, peak int
}

func newQueue(c *Client, name queueName) *queue {
	const mostWoken = 64
	q := &queue{
		client:  c,
		wake:    make(chan struct{}, mostWoken),
		polled:  make(chan struct{}),
		workers: map[string]*demand{},
	}
	q.watch = claim.Watch{Link: c.link, Type: name.taskType, Found: q.found}
	if name.ref != "" {
		q.watch.Refs = []string{name.ref}
	}
	for n := range protocol.Partitions {
		q.claims[n].send = func(batch []*pendingClaim) error { return q.sendClaims(n, batch) }
		q.claims[n].joins = sameLease
		q.keyedClaims[n].send = func(batch []*pendingClaim) error { return q.sendKeyedClaims(n, batch) }
		q.keyedClaims[n].joins = sameLease
		q.pins[n].send = func(batch []*pendingPin) error { return q.sendPins(n, batch) }
	}
	return q
}

func (q *queue) pollFirst() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = q.watch.Poll(ctx) // a fetch that ends empty polls for itself, and reports any fault
	close(q.polled)
}

// found wakes a fetch. That one wakes others as it claims and leaves, so the number awake grows while tasks are left.
func (q *queue) found(partition int, priority protocol.Priority) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.backlog.Note(partition, priority)
	q.wakeIfTasks()
}

func (q *queue) wakeIfTasks() {
	if !q.backlog.Any() {
		return
	}
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *queue) hasTasks(partition int) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.backlog.Waiting(partition)
}

func (q *queue) othersHaveTasks(partition int) bool {
	for n := range protocol.Partitions {
		if n != partition && q.hasTasks(n) {
			return true
		}
	}
	return false
}

// next returns the partition whose turn it is, among those that have tasks and are not to be skipped.
func (q *queue) next(skip [protocol.Partitions]bool) (partition int, found bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	turns := q.backlog.Share(1, func(n int) bool { return q.backlog.Waiting(n) && !skip[n] })
	partition = slices.Index(turns[:], 1)
	return partition, partition >= 0
}

func (q *queue) enter(fetch *Fetch) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	worker := q.workers[fetch.Worker]
	if worker == nil {
		worker = &demand{}
		q.workers[fetch.Worker] = worker
		q.announce(fetch.Worker, fetch.Max)
	}
	worker.now += fetch.Max
	worker.peak = max(worker.peak, worker.now)
}

func (q *queue) leave(fetch *Fetch) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.workers[fetch.Worker].now -= fetch.Max
	q.used = time.Now()
	// This fetch may have been woken for tasks that it did not take.
	q.wakeIfTasks()
}

// unusedFor reports whether the queue has had no fetch for a time.
func (q *queue) unusedFor(period time.Duration) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return len(q.workers) == 0 && time.Since(q.used) > period
}

// announceWorkers tells the schedulers of the workers that have fetched since the last time.
func (q *queue) announceWorkers() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for name, worker := range q.workers {
		q.announce(name, worker.peak)
		worker.peak = worker.now
		if worker.now == 0 {
			delete(q.workers, name)
		}
	}
}

func (q *queue) announce(worker string, slots int) {
	_ = q.client.link.Announce(&wire.Member{ // it only informs explain and the console
		ID:    worker + "/" + q.watch.Type + "/" + cmp.Or(q.watch.Refs...),
		Role:  wire.RoleWorker,
		Pools: []wire.Pool{{Type: q.watch.Type, Refs: q.watch.Refs, Slots: slots}},
	})
}
