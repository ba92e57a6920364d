package client

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// firstTurn keeps one partition from filling a large fetch while others wait.
const firstTurn = 64

// A claimRequest is what one fetch asks of one partition.
type claimRequest struct {
	worker string
	protocol.Claim
}

type pendingClaim = pending[claimRequest, []wire.Task]

func (f *Fetch) request(q *queue, count int) claimRequest {
	claim := protocol.Claim{Type: f.Type, Refs: q.watch.Refs, Max: count, LeaseMS: f.Lease.Milliseconds()}
	return claimRequest{f.Worker, claim}
}

// claim asks the partitions that are known to have tasks, in turn, until the fetch has all that it wants.
func (q *queue) claim(ctx context.Context, fetch *Fetch) (tasks []wire.Task, err error) {
	var asked [protocol.Partitions]bool
	for len(tasks) < fetch.Max {
		n, found := q.next(asked)
		if !found {
			break
		}
		wanted := fetch.Max - len(tasks)
		request := fetch.request(q, wanted)
		if len(tasks) == 0 && q.othersHaveTasks(n) {
			request.Max = min(wanted, firstTurn)
		}
		p := q.claims[n].add(ctx, 0, func() claimRequest { return request })
		if !p.answered() {
			q.client.handBack(tasks)
			go func() {
				<-p.done
				q.client.handBack(p.result)
			}()
			return nil, ctx.Err()
		}
		asked[n] = request.Max == wanted || len(p.result) < request.Max
		tasks = append(tasks, p.result...)
		err = cmp.Or(p.err, err)
	}
	if len(tasks) > 0 {
		return tasks, nil
	}
	return nil, err
}

// handBack spares the tasks of a caller that has gone the wait for their leases to run out.
func (c *Client) handBack(tasks []wire.Task) {
	for _, task := range tasks {
		go func() { _ = c.Report(context.Background(), wire.Report{Token: task.Token, Unstarted: true}) }()
	}
}

func sameLease(batch []*pendingClaim, next *claimRequest) bool {
	first := &batch[0].request
	return first.worker == next.worker && first.LeaseMS == next.LeaseMS
}

// sendClaims makes one claim for several fetches, and deals out its tasks.
func (q *queue) sendClaims(partition int, batch []*pendingClaim) error {
	// An earlier batch may have taken the last task.
	if !q.hasTasks(partition) {
		return nil
	}
	total := batch[0].request
	for _, p := range batch[1:] {
		total.Max += p.request.Max
	}
	exchange := &protocol.Exchange{Worker: total.worker, Claims: []protocol.Claim{total.Claim}}
	answer, err := q.exchange(partition, &protocol.Entry{ID: rand.Text(), Exchange: exchange})
	if err != nil {
		return err
	}
	for tasks := answer.Tasks; len(tasks) > 0; {
		for _, p := range batch {
			if len(tasks) > 0 && len(p.result) < p.request.Max {
				p.result = append(p.result, tasks[0])
				tasks = tasks[1:]
			}
		}
	}
	return nil
}

// exchange sends claims to a partition, and learns from the answer whether it has more.
func (q *queue) exchange(partition int, entry *protocol.Entry) (*protocol.Exchanged, error) {
	q.mutex.Lock()
	version := q.backlog.Version(partition)
	q.mutex.Unlock()

	reply, err := q.client.link.Append(context.Background(), partition, entry)

	q.mutex.Lock()
	defer q.mutex.Unlock()
	if err != nil {
		// Other fetches are spared the partition until it announces tasks again.
		q.backlog.Clear(partition, version)
		return nil, err
	}
	q.backlog.Update(partition, version, q.watch.Type, reply.Exchange)
	q.wakeIfTasks()
	return reply.Exchange, nil
}
