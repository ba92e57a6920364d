package queue

import (
	"iter"
	"strconv"

	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A queue has a lane for each flow, and the lanes take turns task by task. The lane whose turn it is lies in
// the queue's own record, so one flow alone costs nothing more, and a turn touches three lanes at most.

const (
	rowPrefix  = "Q/"
	lanePrefix = "U/"

	placesPerRow = 64
	// sharedReadAhead is less than a row, so that many lanes do not push each other's runs out of the cache.
	sharedReadAhead = 8
)

func rowKey(n uint64) string { return rowPrefix + strconv.FormatUint(n, 36) }

func (q typed) laneKey(flow string) string {
	return lanePrefix + key.Digest(q.taskType, q.Ref, strconv.Itoa(q.Priority), flow)
}

func (qs *Queues) newRow() uint64 {
	n := qs.ids.Serial()
	qs.state.Create(rowKey(n), &row{})
	return n
}

func (qs *Queues) newLane(flow string) lane {
	first := qs.newRow()
	return lane{Flow: flow, Head: first, Tail: first}
}

// laneOf returns a flow's lane, for changing. A new one has the last turn.
func (qs *Queues) laneOf(q typed, flow string) *lane {
	if q.Flow == flow {
		return &q.lane
	}
	name := q.laneKey(flow)
	if q.Last == "" || state.Get[lane](qs.state, name) == nil {
		qs.lineUp(q, qs.newLane(flow))
	}
	return state.Edit[lane](qs.state, name)
}

func (qs *Queues) lineUp(q typed, l lane) {
	name, last := q.laneKey(l.Flow), &q.lane
	if q.Last != "" {
		last = state.EditKnown[lane](qs.state, q.Last)
	}
	last.Next = name
	q.Last = name
	l.Next = ""
	qs.state.Put(name, &l)
}

// promote replaces the front lane with the next.
func (qs *Queues) promote(q typed) {
	name := q.Next
	q.lane = *state.Known[lane](qs.state, name)
	qs.state.Clear(name)
	if q.Last == name {
		q.Last = ""
	}
}

func (qs *Queues) push(l *lane, place record.Place) {
	tail := state.EditKnown[row](qs.state, qs.tailKeys.key(l.Tail, rowKey))
	if len(tail.Places) == placesPerRow {
		l.Tail = qs.newRow()
		tail.Next = l.Tail
		tail = state.Edit[row](qs.state, rowKey(l.Tail))
	}
	tail.Places = append(tail.Places, place)
}

// next returns the step whose turn it is, which stays counted until its state changes. A lane that has run dry
// is dropped only here. If the runs of all the steps that are left have been set aside, so is the queue.
func (qs *Queues) next(q typed) (*run.Run, *run.Step) {
	for q.Last != "" {
		r, s := qs.pop(&q.lane, sharedReadAhead)
		served := q.lane
		qs.promote(q)
		if r != nil {
			qs.lineUp(q, served)
			return r, s
		}
	}
	r, s := qs.pop(&q.lane, placesPerRow)
	if r == nil {
		qs.drop(q)
	}
	return r, s
}

// pop takes the first step of a lane. If there is none, the lane is left without rows.
func (qs *Queues) pop(l *lane, readAhead int) (*run.Run, *run.Step) {
	for l.Head != 0 {
		places := state.Known[row](qs.state, qs.headKeys.key(l.Head, rowKey)).Places
		for l.Offset < len(places) {
			place := places[l.Offset]
			if !qs.state.Cached(place.Run) {
				qs.prefetch(places[l.Offset:min(l.Offset+readAhead, len(places))])
			}
			l.Offset++
			if r, s := qs.occupant(place); r != nil {
				return r, s
			}
		}
		qs.dropHead(l)
	}
	return nil, nil
}

func (qs *Queues) dropHead(l *lane) {
	head := rowKey(l.Head)
	l.Head = state.Known[row](qs.state, head).Next
	l.Offset = 0
	qs.state.Delete(head)
}

func (qs *Queues) dropLanes(q typed) {
	for q.Head != 0 || q.Last != "" {
		if q.Head == 0 {
			qs.promote(q)
		}
		qs.dropHead(&q.lane)
	}
}

// lanes yields, for reading, a queue's lanes in the order of their turns.
func (qs *Queues) lanes(q *queue) iter.Seq[*lane] {
	return func(yield func(*lane) bool) {
		for l := &q.lane; yield(l) && l.Next != ""; {
			l = state.Known[lane](qs.state, l.Next)
		}
	}
}

// steps yields, for reading, the steps in a lane.
func (qs *Queues) steps(l *lane) iter.Seq2[*run.Run, *run.Step] {
	return func(yield func(*run.Run, *run.Step) bool) {
		for n, offset := l.Head, l.Offset; n != 0; offset = 0 {
			stretch := state.Known[row](qs.state, rowKey(n))
			for _, place := range stretch.Places[offset:] {
				if r, s := qs.occupant(place); r != nil && !yield(r, s) {
					return
				}
			}
			n = stretch.Next
		}
	}
}
