package scheduler

import (
	"cmp"
	"slices"
	"sort"
	"strconv"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

// A run's history is not stored apart: it is read off the steps and notes, whose stamps give the order.

const maxHistoryBytes = 8 << 20

// A timeline is the sorted moments of a run. It is kept while the run is unchanged, for the next page.
type timeline struct {
	stamp   int64
	node    string
	moments []moment
}

type moment struct {
	time int64
	kind momentKind
	// of is the number of the step or note, and past that of the attempt.
	of, past int32
}

type momentKind uint8

const (
	runStarted momentKind = iota
	noted
	stepQueued
	pastStarted
	pastEnded
	stepStarted
	stepEnded
	runEnded
)

func (r *run) moments(only string) []moment {
	if t := r.history; t != nil && t.stamp == r.Body.Stamp && t.node == only {
		return t.moments
	}
	var moments []moment
	add := func(time int64, kind momentKind, of, past int) {
		if time != 0 {
			moments = append(moments, moment{time, kind, int32(of), int32(past)})
		}
	}
	if only == "" {
		add(r.Created, runStarted, 0, 0)
		add(r.Ended, runEnded, 0, 0)
	}
	if keys := r.partKeys(); r.frozen == nil {
		r.c.state.Prefetch(keys[len(keys)-r.Body.Notes:]...)
	}
	for n := 1; n <= r.Body.Notes; n++ {
		if note := part[record.Note](r, notePart, n); only == "" || note.Node == only {
			add(note.Time, noted, n, 0)
		}
	}
	for s := range r.steps(1) {
		if s.Node == record.UndoNode || only != "" && r.node(s).ID != only {
			continue
		}
		if s.Attempt > 0 && r.node(s).Kind == definitions.Task || s.State == record.Queued {
			add(s.Queued, stepQueued, s.Index, 0)
		}
		for i, past := range s.More().Past {
			add(past.Started, pastStarted, s.Index, i)
			add(past.Ended, pastEnded, s.Index, i)
		}
		add(s.Started, stepStarted, s.Index, 0)
		add(s.Ended, stepEnded, s.Index, 0)
	}
	slices.SortFunc(moments, func(a, b moment) int { return cmp.Compare(a.time, b.time) })
	r.history = &timeline{r.Body.Stamp, only, moments}
	return moments
}

func (r *run) historyPage(query *wire.HistoryQuery) *wire.History {
	moments := r.moments(query.Node)
	after, _ := strconv.ParseInt(query.Cursor, 10, 64)
	moments = moments[sort.Search(len(moments), func(i int) bool { return moments[i].time > after }):]
	limit := wire.Page{Limit: cmp.Or(query.Limit, wire.MaxLimit)}.Size()
	page, size := &wire.History{Events: []wire.Happening{}}, 0
	for i, m := range moments {
		if i == limit || size > maxHistoryBytes {
			page.Next = strconv.FormatInt(moments[i-1].time, 10)
			return page
		}
		happening := r.happening(m)
		happening.Time = asTime(m.time)
		page.Events, size = append(page.Events, happening), size+len(happening.Input)+len(happening.Output)
	}
	r.history = nil
	return page
}

func noteView(note *record.Note) wire.Happening {
	return wire.Happening{Time: asTime(note.Time), Type: note.Type, Node: note.Node, Item: note.Item, Actor: note.Actor, Detail: note.Detail}
}

func (r *run) happening(m moment) wire.Happening {
	switch m.kind {
	case runStarted:
		return wire.Happening{Type: "run.started", Actor: r.Initiator, Input: r.json(r.Body.Input)}
	case runEnded:
		return wire.Happening{Type: "run." + r.Status, Output: r.json(r.Body.Output), Error: r.failure()}
	case noted:
		note := part[record.Note](r, notePart, int(m.of))
		h := noteView(note)
		h.Input = r.json(note.Data)
		return h
	}
	s := r.peek(int(m.of))
	rare := s.More()
	h := wire.Happening{Node: r.node(s).ID, Key: r.taskKey(s), Item: r.itemIndex(s), Child: cmp.Or(rare.Child, rare.FormerChild)}
	switch m.kind {
	case stepQueued:
		h.Type = "node.queued"
	case pastStarted:
		past := rare.Past[m.past]
		h.Type, h.Attempt, h.Worker, h.Detail, h.Input = "attempt.running", past.Number, past.Worker, cmp.Or(past.Ref, s.Ref), r.json(past.With)
		h.Child = cmp.Or(past.Child, h.Child)
	case pastEnded:
		past := rare.Past[m.past]
		h.Type, h.Attempt, h.Worker, h.Error = "attempt.failed", past.Number, past.Worker, past.Error
		h.Child = cmp.Or(past.Child, h.Child)
	case stepStarted:
		h.Type, h.Attempt, h.Worker, h.Detail, h.Input = "attempt.running", s.Attempt, s.Worker, s.Ref, r.json(s.With)
	default:
		h.Type, h.Attempt, h.Worker, h.Actor = "node."+string(nodeStatus(s)), s.Attempt, s.Worker, rare.Actor
		if h.Output, h.Error = r.json(s.Output), rare.Error; s.Has(record.Cached) {
			h.Detail = "from the cache"
		}
	}
	return h
}
