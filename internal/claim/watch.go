package claim

import (
	"context"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
)

// A Watch learns where tasks of a type wait.
type Watch struct {
	Link *transport.Link
	Type string
	// Refs limits the tasks to these refs. Empty means all of the type's.
	Refs []string
	// Found is told of each partition with tasks, perhaps from several goroutines at once.
	Found func(partition int, priority protocol.Priority)
}

// Subscribe listens to announcements until stop is called.
// A queue is announced when it grows and each second while it holds tasks, so a lost announcement only delays.
func (w Watch) Subscribe() (stop func(), err error) {
	var subscriptions []*nats.Subscription
	stop = func() {
		for _, subscription := range subscriptions {
			_ = subscription.Unsubscribe() // it fails only on a closed connection
		}
	}
	refs := w.Refs
	if len(refs) == 0 {
		refs = []string{""}
	}
	for _, ref := range refs {
		subscription, err := w.Link.Conn.Subscribe(w.Link.Namespace.Tasks(w.Type, ref), w.announced)
		if err != nil {
			stop()
			return nil, err
		}
		subscriptions = append(subscriptions, subscription)
	}
	return stop, nil
}

func (w Watch) announced(msg *nats.Msg) {
	if partition, priority, ok := protocol.ParseBacklog(msg.Header.Get(protocol.HeaderBacklog)); ok {
		w.Found(partition, priority)
	}
}

// Poll asks every partition for its backlog. One that does not answer holds up no other's answer.
func (w Watch) Poll(ctx context.Context) error {
	query := &protocol.Query{Backlog: &protocol.Claim{Type: w.Type, Refs: w.Refs}}
	var group errgroup.Group
	for n := range protocol.Partitions {
		group.Go(func() error {
			answer, err := w.Link.Ask(ctx, n, query)
			if err == nil && answer.Backlog != nil {
				w.Found(n, *answer.Backlog)
			}
			return err
		})
	}
	return group.Wait()
}
