package client

import (
	"sync"
	"time"

	"github.com/braidflow/braid/runtime/wire"
)

// queueLife is how long a queue outlasts its last fetch.
const queueLife = 5 * time.Second

// queues has one queue for each type and ref that is being fetched.
type queues struct {
	mutex  sync.Mutex
	byName map[queueName]*queue
}

type queueName struct{ taskType, ref string }

// join enters a fetch in its queue, which it opens if need be. The fetch must leave it.
func (all *queues) join(c *Client, fetch *Fetch) (*queue, error) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	name := queueName{fetch.Type, fetch.Ref}
	q := all.byName[name]
	if q == nil {
		q = newQueue(c, name)
		unsubscribe, err := q.watch.Subscribe()
		if err != nil {
			return nil, wire.Errorf(wire.Unavailable, "%v", err)
		}
		if all.byName == nil {
			all.byName = map[queueName]*queue{}
		}
		all.byName[name] = q
		go func() {
			defer unsubscribe()
			q.pollFirst()
			all.keep(name, q)
		}()
	}
	q.enter(fetch)
	return q, nil
}

// keep announces a queue's workers each second, until it goes unused or the connection is closed.
func (all *queues) keep(name queueName, q *queue) {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for !q.client.link.Conn.IsClosed() && !all.dropIfUnused(name) {
		<-tick.C
		q.announceWorkers()
	}
}

func (all *queues) dropIfUnused(name queueName) bool {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	unused := all.byName[name].unusedFor(queueLife)
	if unused {
		delete(all.byName, name)
	}
	return unused
}
