// Package queue holds the tasks that wait for workers, and decides whose turn it is.
package queue

import (
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/ids"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// maxAddressQueues bounds the queues of http and mq, whose refs come from data. The rest share one.
const maxAddressQueues = 256

// Queues are those of one partition.
type Queues struct {
	state     *state.State
	ids       *ids.IDs
	runs      *runs.Table
	directory state.Pinned[directory, *directory]
	// grown are the queues that the batch has added to.
	grown []typed
	// Most tasks have the same keys as the one before.
	familyKeys         recent[string]
	headKeys, tailKeys recent[uint64]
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

// recent holds the key that was built last.
type recent[T comparable] struct {
	of    T
	built string
}

func (r *recent[T]) key(of T, build func(T) string) string {
	if r.built == "" || r.of != of {
		*r = recent[T]{of, build(of)}
	}
	return r.built
}

func (qs *Queues) editFamily(taskType string) *family {
	return state.Edit[family](qs.state, qs.familyKeys.key(taskType, familyKey))
}

func (f *family) find(wanted intent.Queue) *queue {
	for _, q := range f.Queues {
		if q.Ref == wanted.Ref && q.Priority == int(wanted.Priority) {
			return q
		}
	}
	return nil
}

// Add puts a step behind those of its flow in a queue.
func (qs *Queues) Add(r *run.Run, s *run.Step, wanted intent.Queue) {
	var flow string
	if r.Turn().FairFlows {
		flow = r.Flow
	}
	q := typed{qs.open(wanted, flow), wanted.Type}
	qs.push(qs.laneOf(q, flow), record.Place{Run: r.ID, Step: s.Index, N: r.Enqueued(s, q.Ref)})
	q.Depth++
	if last := len(qs.grown) - 1; last < 0 || qs.grown[last] != q {
		qs.grown = append(qs.grown, q)
	}
}

// open finds a queue, or makes it with a lane for a flow.
func (qs *Queues) open(wanted intent.Queue, flow string) *queue {
	all := qs.editFamily(wanted.Type)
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
		first := qs.newLane(flow)
		q = &queue{Ref: wanted.Ref, Priority: int(wanted.Priority), lane: first, Served: first.Head}
		all.Queues = append(all.Queues, q)
	}
	return q
}

// Remove only counts: the step's place stays in its row, and is passed over when its turn comes.
func (qs *Queues) Remove(from intent.Queue) {
	q := qs.editFamily(from.Type).find(from)
	q.Depth--
	if q.Depth == 0 {
		qs.drop(typed{q, from.Type})
	}
}

func (qs *Queues) drop(q typed) {
	q.Depth = 0
	qs.dropLanes(q)
	all := qs.editFamily(q.taskType)
	all.Queues = slices.DeleteFunc(all.Queues, func(other *queue) bool { return other == q.queue })
	if len(all.Queues) == 0 {
		qs.state.Clear(familyKey(q.taskType))
		listed := qs.directory.Edit()
		listed.Types = slices.DeleteFunc(listed.Types, func(other string) bool { return other == q.taskType })
	}
}

// occupant returns, for reading, the step that still holds a place in a queue.
func (qs *Queues) occupant(place record.Place) (*run.Run, *run.Step) {
	if r, s := qs.runs.Step(place.Run, place.Step); r != nil && s.State == record.Queued && s.Ticket == place.N {
		return r, s
	}
	return nil, nil
}

func (qs *Queues) prefetch(places []record.Place) {
	var keys []string
	for _, place := range places {
		keys = run.KeysOf(keys, place.Run, place.Step)
	}
	qs.state.Prefetch(keys...)
}
