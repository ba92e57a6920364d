package queue

import (
	"cmp"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

var byUrgency = [...]protocol.Priority{protocol.High, protocol.Normal, protocol.Low}

// Lines are the queues that a claim may take from: by priority, in the order of their turns.
type Lines struct {
	queues   *Queues
	taskType string
	family   *family
	lines    [len(byUrgency)][]*queue
}

// For returns the lines of a claim.
func (qs *Queues) For(claim *protocol.Claim) Lines {
	l := Lines{queues: qs, taskType: claim.Type, family: state.Get[family](qs.state, familyKey(claim.Type))}
	if l.family == nil {
		return l
	}
	for _, q := range l.family.Queues {
		if claim.Cap(q.Ref) > 0 {
			l.lines[q.Priority] = append(l.lines[q.Priority], q)
		}
	}
	for _, line := range l.lines {
		slices.SortFunc(line, func(a, b *queue) int { return cmp.Compare(a.Served, b.Served) })
	}
	return l
}

// Depth counts the tasks.
func (l *Lines) Depth() (depth int) {
	for _, line := range l.lines {
		for _, q := range line {
			depth += q.Depth
		}
	}
	return depth
}

// MostUrgent returns the highest priority among the tasks, if there are any.
func (l *Lines) MostUrgent() (protocol.Priority, bool) {
	for _, priority := range byUrgency {
		if len(l.lines[priority]) > 0 {
			return priority, true
		}
	}
	return 0, false
}

// due gives each priority its weight's share of the turns, and an unused turn to the most urgent.
func (l *Lines) due() (protocol.Priority, bool) {
	mostUrgent, waiting := l.MostUrgent()
	if !waiting {
		return 0, false
	}
	turn := l.family.Turn % (protocol.High.Weight() + protocol.Normal.Weight() + protocol.Low.Weight())
	for _, priority := range byUrgency {
		if turn < priority.Weight() {
			if len(l.lines[priority]) > 0 {
				return priority, true
			}
			break
		}
		turn -= priority.Weight()
	}
	return mostUrgent, true
}

// Serve gives take the step whose turn it is, and reports whether any waited. take changes the step's state.
func (l *Lines) Serve(take func(*run.Run, *run.Step)) bool {
	priority, waiting := l.due()
	if !waiting {
		return false
	}
	line := l.lines[priority]
	q := line[0]
	l.family.Turn++
	q.Served = l.queues.ids.Serial()
	if r, s := l.queues.next(typed{q, l.taskType}); r != nil {
		l.queues.runs.Change(r, func() { take(r, r.Edit(s.Index)) })
	}
	switch {
	case q.Depth == 0:
		l.lines[priority] = line[1:]
	case len(line) > 1:
		l.lines[priority] = append(line[1:], q)
	}
	return true
}
