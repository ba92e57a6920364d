package queue

import (
	"iter"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// An Announcement tells the workers of a type that tasks wait for a claim.
type Announcement struct {
	Type, Ref string
	Priority  protocol.Priority
	// Tasks are the first few in the queue.
	Tasks []protocol.ReadyTask
}

// steps yields, for reading, the steps in a queue.
func (qs *Queues) steps(q *queue) iter.Seq2[*run.Run, *run.Step] {
	return func(yield func(*run.Run, *run.Step) bool) {
		for n, offset := q.Head, q.Offset; n != 0; offset = 0 {
			stretch := state.Get[row](qs.state, rowKey(n))
			for _, place := range stretch.Places[offset:] {
				if r, s := qs.occupant(place); r != nil && !yield(r, s) {
					return
				}
			}
			n = stretch.Next
		}
	}
}

func (qs *Queues) announce(queues []typed) (announcements []Announcement) {
	const listed = 8
	seen := map[*queue]bool{}
	for _, q := range queues {
		if q.Depth == 0 || seen[q.queue] {
			continue
		}
		seen[q.queue] = true
		a := Announcement{Type: q.taskType, Ref: q.Ref, Priority: protocol.Priority(q.Priority)}
		for r, s := range qs.steps(q.queue) {
			a.Tasks = append(a.Tasks, protocol.ReadyTask{Key: r.TaskKey(s), Run: r.ID, Node: r.Node(s).ID})
			if len(a.Tasks) == listed {
				break
			}
		}
		announcements = append(announcements, a)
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
		for _, q := range state.Get[family](qs.state, familyKey(taskType)).Queues {
			all = append(all, typed{q, taskType})
		}
	}
	return all
}

// List describes every queue.
func (qs *Queues) List() (list []wire.Queue) {
	for _, q := range qs.all() {
		for _, s := range qs.steps(q.queue) {
			list = append(list, wire.Queue{Type: q.taskType, Ref: q.Ref, Depth: q.Depth, Oldest: record.Time(s.Queued)})
			break
		}
	}
	return list
}
