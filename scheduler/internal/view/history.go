package view

import (
	"cmp"
	"slices"
	"sort"
	"strconv"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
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

// History returns a page of what has happened in a run.
func History(r *run.Run, query *wire.HistoryQuery) *wire.History {
	kept := run.Scratch[timeline](r)
	if kept.stamp != r.Body.Stamp || kept.node != query.Node {
		*kept = timeline{r.Body.Stamp, query.Node, momentsOf(r, query.Node)}
	}
	after, _ := strconv.ParseInt(query.Cursor, 10, 64)
	first := sort.Search(len(kept.moments), func(i int) bool { return kept.moments[i].time > after })
	moments, limit := kept.moments[first:], wire.Page{Limit: cmp.Or(query.Limit, wire.MaxLimit)}.Size()
	page, size := &wire.History{Events: []wire.HistoryEvent{}}, 0
	for i, m := range moments {
		if i == limit || size > maxHistoryBytes {
			page.Next = strconv.FormatInt(moments[i-1].time, 10)
			return page
		}
		event := m.event(r)
		event.Time = record.Time(m.time)
		page.Events = append(page.Events, event)
		size += len(event.Input) + len(event.Output)
	}
	*kept = timeline{}
	return page
}

// matcher returns a test of what a name covers: a node, one item as in "each[1]", or with no name, all.
func matcher(name string) func(node string, item *int) bool {
	parts := run.ItemName.FindStringSubmatch(name)
	return func(node string, item *int) bool {
		isItem := parts != nil && item != nil && node == parts[1] && strconv.Itoa(*item) == parts[2]
		return name == "" || node == name || isItem
	}
}

// momentsOf lists those of one node or item, or with none, of the whole run.
func momentsOf(r *run.Run, only string) (moments []moment) {
	covers := matcher(only)
	add := func(time int64, kind momentKind, of, past int) {
		if time != 0 {
			moments = append(moments, moment{time, kind, int32(of), int32(past)})
		}
	}
	if only == "" {
		add(r.Created, runStarted, 0, 0)
		add(r.Ended, runEnded, 0, 0)
	}
	r.PrefetchNotes()
	for n := 1; n <= r.Body.Notes; n++ {
		if note := r.ReadNote(n); covers(note.Node, note.Item) {
			add(note.Time, noted, n, 0)
		}
	}
	for s := range r.Steps(1) {
		if s.Node == record.UndoNode || !covers(r.Node(s).ID, r.ItemIndex(s)) {
			continue
		}
		if s.Attempt > 0 && r.Node(s).Kind == plan.Task || s.State == record.Queued {
			add(s.Queued, stepQueued, s.Index, 0)
		}
		for i, past := range run.FailureOf(s).Past {
			add(past.Started, pastStarted, s.Index, i)
			add(past.Ended, pastEnded, s.Index, i)
		}
		add(s.Started, stepStarted, s.Index, 0)
		add(s.Ended, stepEnded, s.Index, 0)
	}
	slices.SortFunc(moments, func(a, b moment) int { return cmp.Compare(a.time, b.time) })
	return moments
}

func (m moment) event(r *run.Run) wire.HistoryEvent {
	switch m.kind {
	case runStarted:
		return wire.HistoryEvent{Type: "run.started", Actor: r.Initiator, Input: r.JSON(r.Body.Input)}
	case runEnded:
		return wire.HistoryEvent{Type: "run." + string(r.Status), Output: r.JSON(r.Body.Output), Error: r.Failure()}
	case noted:
		note := r.ReadNote(int(m.of))
		event := note.Shown()
		event.Input = r.JSON(note.Data)
		return event
	}
	return m.stepEvent(r, r.Peek(int(m.of)))
}

func (m moment) stepEvent(r *run.Run, s *run.Step) wire.HistoryEvent {
	event := wire.HistoryEvent{Node: r.Node(s).ID, Key: r.TaskKey(s), Item: r.ItemIndex(s), Child: run.ChildOf(s).Latest()}
	if m.kind == stepQueued {
		event.Type = "node.queued"
		return event
	}
	failure := run.FailureOf(s)
	attempt := run.Attempt{Number: s.Attempt, Worker: s.Worker, With: s.With}
	if m.kind == pastStarted || m.kind == pastEnded {
		attempt = failure.Past[m.past]
	}
	event.Attempt = attempt.Number
	event.Worker = attempt.Worker
	event.Child = cmp.Or(attempt.Child, event.Child)
	switch m.kind {
	case pastStarted, stepStarted:
		event.Type = "attempt.running"
		event.Detail = cmp.Or(attempt.Ref, s.Ref)
		event.Input = r.JSON(attempt.With)
	case pastEnded:
		event.Type = "attempt.failed"
		event.Error = attempt.Error
	default:
		event.Type = "node." + string(s.State.Status())
		event.Actor = run.ActorOf(s)
		event.Output = r.JSON(s.Output)
		event.Error = failure.Error
		if s.Has(record.Cached) {
			event.Detail = "from the cache"
		}
	}
	return event
}
