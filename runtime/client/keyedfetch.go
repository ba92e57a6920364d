package client

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// A keyedFetch is one copy of a fetch with an idempotency key. Other copies may be under way in other processes,
// so it claims only where the key's pin says. See protocol.Pin.
type keyedFetch struct {
	queue *queue
	fetch *Fetch
	key   string
	// round is the latest that is known to hold no lease.
	round uint64
}

type pendingPin = pending[protocol.Pin, protocol.Pin]

func newKeyedFetch(q *queue, fetch *Fetch) *keyedFetch {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", []string{fetch.Worker, fetch.Type, fetch.Ref, fetch.IdempotencyKey}))
	return &keyedFetch{queue: q, fetch: fetch, key: fmt.Sprintf("%x", digest[:16])}
}

// claim goes from round to round until one has leases, or no partition has tasks.
// If its caller gives up, it hands nothing back: another copy may have delivered the same tasks.
func (k *keyedFetch) claim(ctx context.Context) ([]wire.Task, error) {
	for {
		pin, err := k.pin(ctx)
		if err != nil || pin == nil || pin.Round <= k.round {
			return nil, err
		}
		request := k.fetch.request(k.queue, k.fetch.Max)
		request.Key = k.key
		request.Round = pin.Round
		tasks, err := k.queue.keyedClaims[pin.Partition].do(ctx, request)
		if len(tasks) > 0 || err != nil {
			return tasks, err
		}
		k.round = pin.Round
	}
}

// pin returns the key's latest pin, if it has one. If a partition has tasks, it first proposes that for the next round.
func (k *keyedFetch) pin(ctx context.Context) (*protocol.Pin, error) {
	home := protocol.PinPartition(k.key)
	if n, found := k.queue.next([protocol.Partitions]bool{}); found {
		pin, err := k.queue.pins[home].do(ctx, protocol.Pin{Key: k.key, Round: k.round + 1, Partition: n})
		return &pin, err
	}
	answer, err := k.queue.client.link.Ask(ctx, home, &protocol.Query{Pin: k.key})
	if err != nil {
		return nil, err
	}
	return answer.Pin, nil
}

func (q *queue) sendPins(partition int, batch []*pendingPin) error {
	exchange := &protocol.Exchange{}
	for _, p := range batch {
		exchange.Pins = append(exchange.Pins, p.request)
	}
	reply, err := q.client.link.Append(context.Background(), partition, &protocol.Entry{Exchange: exchange})
	if err != nil {
		return err
	}
	if len(reply.Exchange.Pins) != len(batch) {
		return wire.Errorf(wire.Unavailable, "the scheduler is of a release that takes no fetch with an idempotency key")
	}
	for i, p := range batch {
		p.result = reply.Exchange.Pins[i]
	}
	return nil
}

// sendKeyedClaims needs no id for its entry, since each claim has a receipt of its own.
func (q *queue) sendKeyedClaims(partition int, batch []*pendingClaim) error {
	exchange := &protocol.Exchange{Worker: batch[0].request.worker}
	for _, p := range batch {
		exchange.Claims = append(exchange.Claims, p.request.Claim)
	}
	answer, err := q.exchange(partition, &protocol.Entry{Exchange: exchange})
	if err != nil {
		return err
	}
	tasks := answer.Tasks
	for i, count := range answer.Counts {
		batch[i].result = tasks[:count:count]
		tasks = tasks[count:]
	}
	return nil
}
