package client

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	// presence is how often a queue tells the schedulers of its workers.
	presence = time.Second
	// Every so many of those times it looks for tasks whose announcement was lost, or ends if it has gone unused.
	presencesPerLook = 5
)

// queues has one queue for each type and ref that is being fetched.
type queues struct {
	mutex  sync.Mutex
	byName map[[2]string]*queue
}

// A queue follows which partitions have tasks of a type and ref, for all the fetches of them.
// A new task wakes few of those that wait, however many there are.
type queue struct {
	client *Client
	wanted protocol.Claim
	claims [protocol.Partitions]batcher[Fetch, []wire.Task]
	wake   chan struct{}
	// looked is closed once the first look has ended, or has taken too long.
	looked <-chan struct{}

	mutex    sync.Mutex
	backlogs [protocol.Partitions]backlog
	workers  map[string]*poller
	used     bool
}

type backlog struct {
	known    bool
	priority protocol.Priority
	// news counts the signs of tasks, so that an older answer cannot undo a newer one.
	news uint64
	// served rises with each turn, by less for a higher priority.
	served float64
}

// A poller is the fetches of one worker. Slots is the most tasks that they have wanted at once.
type poller struct {
	wanting, slots int
}

func (all *queues) join(c *Client, fetch *Fetch) (*queue, error) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	name := [2]string{fetch.Type, fetch.Ref}
	q := all.byName[name]
	if q == nil {
		q = newQueue(c, fetch)
		subscription, err := c.link.Conn.Subscribe(c.link.Namespace.Tasks(fetch.Type, fetch.Ref), q.announced)
		if err != nil {
			return nil, wire.Errorf(wire.Unavailable, "%v", err)
		}
		if all.byName == nil {
			all.byName = map[[2]string]*queue{}
		}
		all.byName[name] = q
		looking, looked := context.WithTimeout(context.Background(), presence)
		q.looked = looking.Done()
		go func() {
			q.keep(looked, func() bool { return all.dropUnused(name) })
			_ = subscription.Unsubscribe() // it fails only on a closed connection
		}()
	}
	q.enter(fetch)
	return q, nil
}

func (all *queues) dropUnused(name [2]string) bool {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	q := all.byName[name]
	q.mutex.Lock()
	defer q.mutex.Unlock()
	unused := !q.used && len(q.workers) == 0
	if q.used = false; unused {
		delete(all.byName, name)
	}
	return unused
}

func newQueue(c *Client, fetch *Fetch) *queue {
	const mostWoken = 64
	q := &queue{client: c, wanted: protocol.Claim{Type: fetch.Type}, wake: make(chan struct{}, mostWoken), workers: map[string]*poller{}}
	if fetch.Ref != "" {
		q.wanted.Refs = []string{fetch.Ref}
	}
	for n := range q.claims {
		q.claims[n].send = func(batch []*pendingClaim) error { return q.sendClaims(n, batch) }
		q.claims[n].joins = sameLease
	}
	return q
}

func (q *queue) keep(looked func(), dropped func() bool) {
	tick := time.NewTicker(presence)
	defer tick.Stop()
	defer looked()
	for n := 0; !q.client.link.Conn.IsClosed(); n++ {
		if n%presencesPerLook == 0 {
			if n > 0 && dropped() {
				return
			}
			go func() {
				_ = q.look(context.Background()) // a fetch that ends empty looks for itself, and reports any fault
				looked()
			}()
		}
		<-tick.C
		q.announceWorkers()
	}
}

func (q *queue) enter(fetch *Fetch) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	worker := q.workers[fetch.Worker]
	if q.used = true; worker == nil {
		worker = &poller{}
		q.workers[fetch.Worker] = worker
		q.announce(fetch.Worker, fetch.Max)
	}
	worker.wanting += fetch.Max
	worker.slots = max(worker.slots, worker.wanting)
}

func (q *queue) leave(fetch *Fetch) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.workers[fetch.Worker].wanting -= fetch.Max
	// This fetch may have been woken for tasks that it did not take.
	if slices.ContainsFunc(q.backlogs[:], func(b backlog) bool { return b.known }) {
		q.wakeOne()
	}
}

func (q *queue) announceWorkers() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for name, worker := range q.workers {
		q.announce(name, worker.slots)
		if worker.slots = worker.wanting; worker.wanting == 0 {
			delete(q.workers, name)
		}
	}
}

func (q *queue) announce(worker string, slots int) {
	_ = q.client.link.Announce(&wire.Member{ // it only informs explain and the console
		ID: worker + "/" + q.wanted.Type + "/" + cmp.Or(q.wanted.Refs...), Role: wire.RoleWorker,
		Pools: []wire.Pool{{Type: q.wanted.Type, Refs: q.wanted.Refs, Slots: slots}},
	})
}

func (q *queue) announced(msg *nats.Msg) {
	if partition, priority, ok := protocol.ParseBacklog(msg.Header.Get(protocol.HeaderBacklog)); ok {
		q.filled(partition, priority)
	}
}

// look asks every partition for tasks. One that does not answer holds up no other's.
func (q *queue) look(ctx context.Context) error {
	var group errgroup.Group
	for n := range protocol.Partitions {
		group.Go(func() error {
			answer, err := q.client.link.Ask(ctx, n, &protocol.Query{Backlog: &q.wanted})
			if err == nil && answer.Backlog != nil {
				q.filled(n, *answer.Backlog)
			}
			return err
		})
	}
	return group.Wait()
}

// filled wakes a fetch. That one wakes another when it leaves, so the number awake doubles while tasks are left.
func (q *queue) filled(partition int, priority protocol.Priority) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	b := &q.backlogs[partition]
	b.known, b.priority, b.news = true, priority, b.news+1
	q.wakeOne()
}

func (q *queue) wakeOne() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *queue) hasTasks(partition int) (asOf uint64, known bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.backlogs[partition].news, q.backlogs[partition].known
}

func (q *queue) emptied(partition int, asOf uint64) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if b := &q.backlogs[partition]; b.news == asOf {
		b.known = false
	}
}

// order lists the partitions that have tasks. They take turns at the front, as in a Go worker, by their priorities' weights.
func (q *queue) order() (partitions []int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for n, b := range q.backlogs {
		if b.known {
			partitions = append(partitions, n)
		}
	}
	if len(partitions) > 1 {
		due := func(n int) float64 { return q.backlogs[n].served + 1/float64(q.backlogs[n].priority.Weight()) }
		slices.SortFunc(partitions, func(a, b int) int { return cmp.Compare(due(a), due(b)) })
		least := due(partitions[0])
		q.backlogs[partitions[0]].served = least
		for _, n := range partitions {
			least = min(least, q.backlogs[n].served)
		}
		for n := range q.backlogs {
			q.backlogs[n].served = max(q.backlogs[n].served-least, 0)
		}
	}
	return partitions
}
