// Package tree bounds the runs under one root. No partition sees a whole tree, so each counts the children
// that its own runs wait for, and acts on that alone: a limit that waited for word from others would be outrun.
//
// A cancel goes down a tree only as fast as the tree grows. So each partition that it reaches stops the
// branch, and drops its starts from then on. Whoever waits for a dropped start is about to be cancelled.
package tree

import (
	"fmt"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/intent"
	"github.com/braidflow/braid/scheduler/internal/mailbox"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

const (
	// callsPerRun is how many times larger the limit on calls is than that on runs. A call that waits is one step.
	callsPerRun = 5
	// maxTooDeep ends a recursion that branches but has few runs open, and would try every path to the bottom.
	maxTooDeep = 100
	// keptStopped bounds the list. A branch that leaves it early is still cancelled, and still has its limits.
	keptStopped = 128
)

// Trees are one partition's part of all trees.
type Trees struct {
	state   *state.State
	turn    *turn.Turn
	mailbox *mailbox.Mailbox
	runs    *runs.Table
	stopped state.Pinned[stopped, *stopped]
}

// New returns the trees in a state.
func New(s *state.State, current *turn.Turn, messages *mailbox.Mailbox, table *runs.Table) *Trees {
	return &Trees{s, current, messages, table, state.Pin[stopped](s, "branches")}
}

func countKey(r *run.Run) string { return "V/" + r.Root() }

// Count follows the calls of a run that is not the root.
func (t *Trees) Count(r *run.Run, call intent.CountCall) {
	if call.Level != "" {
		t.leave(r, call.Level)
	}
	open := state.Edit[count](t.state, countKey(r))
	open.Calls += call.By
	switch limit := callsPerRun * t.turn.MaxDescendants; {
	case call.By > 0 && open.Calls > limit:
		t.overgrown(r, tooMany(r, limit, "descendants that are open or wait to start"))
	case open.Calls == 0:
		t.state.Clear(countKey(r))
	}
}

func tooMany(r *run.Run, limit int, what string) string {
	return fmt.Sprintf("the run has passed the limit of %d %s; does %q call itself? If not, lower `parallel`", limit, what, r.Flow)
}

// TooDeep counts a call that a run could not make.
func (t *Trees) TooDeep(r *run.Run) {
	open := state.Get[count](t.state, countKey(r))
	if open == nil {
		return
	}
	open.TooDeep++
	t.state.Put(countKey(r), open)
	if open.TooDeep >= maxTooDeep {
		const format = "%d of the run's descendants have reached the limit of %d nested child flows; does %q call itself?"
		t.overgrown(r, fmt.Sprintf(format, maxTooDeep, run.MaxDepth, r.Flow))
	}
}

func (t *Trees) overgrown(r *run.Run, reason string) {
	branch := r.Branch()
	if t.isStopped(branch) {
		return
	}
	t.stop(branch)
	top := run.TopOf(branch)
	t.mailbox.Send(top, &protocol.Message{Kind: protocol.Overgrown, Ancestors: []string{top}, Branch: branch, Error: reason})
}

func (t *Trees) isStopped(branch string) bool {
	return slices.Contains(t.stopped.Get().Branches, branch)
}

func (t *Trees) stop(branch string) {
	if t.isStopped(branch) {
		return
	}
	list := t.stopped.Edit()
	list.Branches = append(list.Branches, branch)
	if len(list.Branches) > keptStopped {
		list.Branches = slices.Delete(list.Branches, 0, 1)
	}
}

// Send posts a run's message, unless it would start a run on a stopped branch.
func (t *Trees) Send(r *run.Run, to string, message *protocol.Message) {
	if message.Kind == protocol.CancelChild && message.Branch != "" {
		message.Stopped = r.HasLeft(message.Branch) || t.isStopped(message.Branch)
	}
	if t.Admit(message) {
		t.mailbox.Send(to, message)
	}
}

// Admit reports whether a message may pass through the partition, and learns of stopped branches from it.
func (t *Trees) Admit(message *protocol.Message) bool {
	if message.Stopped {
		t.stop(message.Branch)
	}
	return message.Kind != protocol.StartChild || !t.isStopped(message.Branch)
}
