// Package queue holds the tasks that wait for workers, and decides whose turn it is.
package queue

import (
	"slices"
	"strconv"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/ids"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/state"
)

const (
	placesPerRow = 64
	// maxAddressQueues bounds the queues of http and mq, whose refs come from data. The rest share one.
	maxAddressQueues = 256
)

// Queues are those of one partition.
type Queues struct {
	state     *state.State
	ids       *ids.IDs
	runs      *runs.Table
	directory state.Pinned[directory, *directory]
	// grown are the queues that the batch has added to.
	grown []typed
}

// typed is a queue with the type that it belongs to.
type typed struct {
	*queue
	taskType string
}

// New returns the queues in a state.
func New(s *state.State, source *ids.IDs, table *runs.Table) *Queues {
	return &Queues{state: s, ids: source, runs: table, directory: state.Pin[directory](s, "queues")}
}

func familyKey(taskType string) string { return "T/" + taskType }
func rowKey(n uint64) string           { return "Q/" + strconv.FormatUint(n, 36) }

func (f *family) find(wanted intent.Queue) *queue {
	for _, q := range f.Queues {
		if q.Ref == wanted.Ref && q.Priority == int(wanted.Priority) {
			return q
		}
	}
	return nil
}

// Add puts a step at the end of a queue.
func (qs *Queues) Add(r *run.Run, s *run.Step, wanted intent.Queue) {
	q := qs.open(wanted)
	tail := state.Edit[row](qs.state, rowKey(q.Tail))
	if len(tail.Places) == placesPerRow {
		q.Tail = qs.newRow()
		tail.Next = q.Tail
		tail = state.Edit[row](qs.state, rowKey(q.Tail))
	}
	tail.Places = append(tail.Places, record.Place{Run: r.ID, Step: s.Index, N: r.Enqueued(s, q.Ref)})
	q.Depth++
	if last := len(qs.grown) - 1; last < 0 || qs.grown[last].queue != q {
		qs.grown = append(qs.grown, typed{q, wanted.Type})
	}
}

func (qs *Queues) open(wanted intent.Queue) *queue {
	all := state.Edit[family](qs.state, familyKey(wanted.Type))
	if len(all.Queues) == 0 {
		listed := qs.directory.Edit()
		listed.Types = append(listed.Types, wanted.Type)
	}
	q := all.find(wanted)
	if q == nil && len(all.Queues) >= maxAddressQueues && (wanted.Type == "http" || wanted.Type == "mq") {
		wanted.Ref = protocol.NoRef
		q = all.find(wanted)
	}
	if q == nil {
		first := qs.newRow()
		q = &queue{Ref: wanted.Ref, Priority: int(wanted.Priority), Head: first, Tail: first, Served: first}
		all.Queues = append(all.Queues, q)
	}
	return q
}

func (qs *Queues) newRow() uint64 {
	n := qs.ids.Serial()
	qs.state.Create(rowKey(n), &row{})
	return n
}

// Remove only counts: the step's place stays in its row, and is passed over when its turn comes.
func (qs *Queues) Remove(from intent.Queue) {
	q := state.Edit[family](qs.state, familyKey(from.Type)).find(from)
	q.Depth--
	if q.Depth == 0 {
		qs.drop(typed{q, from.Type})
	}
}

func (qs *Queues) drop(q typed) {
	q.Depth = 0
	for q.Head != 0 {
		qs.dropHead(q.queue)
	}
	all := state.Edit[family](qs.state, familyKey(q.taskType))
	all.Queues = slices.DeleteFunc(all.Queues, func(other *queue) bool { return other == q.queue })
	if len(all.Queues) == 0 {
		qs.state.Clear(familyKey(q.taskType))
		listed := qs.directory.Edit()
		listed.Types = slices.DeleteFunc(listed.Types, func(other string) bool { return other == q.taskType })
	}
}

func (qs *Queues) dropHead(q *queue) {
	head := rowKey(q.Head)
	q.Head = state.Get[row](qs.state, head).Next
	q.Offset = 0
	qs.state.Delete(head)
}

// occupant returns, for reading, the step that still holds a place in a queue.
func (qs *Queues) occupant(place record.Place) (*run.Run, *run.Step) {
	if r, s := qs.runs.Step(place.Run, place.Step); r != nil && s.State == record.Queued && s.Ticket == place.N {
		return r, s
	}
	return nil, nil
}

// next returns the first step of a queue, which stays counted until its state changes.
// If the runs of all that are left have been set aside, it drops the queue.
func (qs *Queues) next(q typed) (*run.Run, *run.Step) {
	for q.Head != 0 {
		places := state.Get[row](qs.state, rowKey(q.Head)).Places
		for q.Offset < len(places) {
			place := places[q.Offset]
			if !qs.state.Cached(place.Run) {
				qs.prefetch(places[q.Offset:])
			}
			q.Offset++
			if r, s := qs.occupant(place); r != nil {
				return r, s
			}
		}
		qs.dropHead(q.queue)
	}
	qs.drop(q)
	return nil, nil
}

func (qs *Queues) prefetch(places []record.Place) {
	var keys []string
	for _, place := range places {
		keys = run.KeysOf(keys, place.Run, place.Step)
	}
	qs.state.Prefetch(keys...)
}
