package queue

import (
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// An Announcement tells the workers of a type that tasks wait for a claim.
type Announcement struct {
	Type, Ref string
	Priority  protocol.Priority
	// Tasks are a few of those in the queue.
	Tasks []protocol.ReadyTask
}

// first lists a few of the tasks in a queue.
func (qs *Queues) first(q *queue) (tasks []protocol.ReadyTask) {
	const listed = 8
	for l := range qs.lanes(q) {
		for r, s := range qs.steps(l) {
			tasks = append(tasks, protocol.ReadyTask{Key: r.TaskKey(s), Run: r.ID, Node: r.Node(s).ID})
			if len(tasks) == listed {
				return tasks
			}
		}
	}
	return tasks
}

func (qs *Queues) announce(queues []typed) (announcements []Announcement) {
	seen := map[*queue]bool{}
	for _, q := range queues {
		if q.Depth == 0 || seen[q.queue] {
			continue
		}
		seen[q.queue] = true
		announcements = append(announcements, Announcement{q.taskType, q.Ref, protocol.Priority(q.Priority), qs.first(q.queue)})
	}
	return announcements
}

// EndBatch announces the queues that grew and still hold tasks.
func (qs *Queues) EndBatch() []Announcement {
	announcements := qs.announce(qs.grown)
	clear(qs.grown)
	qs.grown = qs.grown[:0]
	return announcements
}

// Backlog announces every queue.
func (qs *Queues) Backlog() []Announcement { return qs.announce(qs.all()) }

func (qs *Queues) all() (all []typed) {
	for _, taskType := range qs.directory.Get().Types {
		for _, q := range state.Known[family](qs.state, familyKey(taskType)).Queues {
			all = append(all, typed{q, taskType})
		}
	}
	return all
}

// List describes every queue.
func (qs *Queues) List() (list []wire.Queue) {
	for _, q := range qs.all() {
		var since []int64
		for l := range qs.lanes(q.queue) {
			for _, s := range qs.steps(l) {
				since = append(since, s.Queued)
				break
			}
		}
		if since != nil {
			list = append(list, wire.Queue{Type: q.taskType, Ref: q.Ref, Depth: q.Depth, Oldest: record.Time(slices.Min(since))})
		}
	}
	return list
}
