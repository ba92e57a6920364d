package scheduler

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
)

func (r *run) retryAll() *wire.Error {
	if r.status() != wire.Failed && (r.isOver() || r.compensating()) {
		return r.forbids("be retried")
	}
	if r.status() != wire.Failed && !slices.ContainsFunc(r.liveWithin(r.peek(0)), func(s *step) bool { return s.Has(record.Dead) }) {
		return wire.Errorf(wire.Conflict, "the run is %s and has no failed node, so there is nothing to retry", r.Status)
	}
	r.note("run.retry", "", "", nil)
	r.retry()
	return nil
}

// retry opens every failed step again. A compensation that failed is finished first.
func (r *run) retry() {
	within := r.peek(r.Body.Undoing)
	if r.undoFailed() {
		r.Body.Redo = r.Body.Closing == string(wire.Failed)
	} else {
		r.forward()
		within = r.peek(0)
	}
	for _, s := range r.liveWithin(within) {
		if s.Has(record.Dead) {
			r.retryStep(r.at(s.Index))
		}
	}
	r.reopen()
}

func (r *run) undoFailed() bool { return r.peek(r.Body.Undoing).State.Faulted() }

// forward turns a run that had failed towards completion: what was undone or interrupted is done again.
func (r *run) forward() {
	body := r.Body
	undone := r.undoneNodes()
	wasClosing := body.Closing != ""
	body.Closing, body.Undoing, body.Redo = "", 0, false
	if r.status().Ended() {
		r.reopen()
	} else if r.Error = ""; wasClosing && r.flow.Timeout > 0 {
		r.setDeadline(r.c.now + r.flow.Timeout.Microseconds())
	}
	if undone != nil {
		following := definitions.Descendants(undone...)
		r.renew(following)
		r.recount(following)
	}
	if wasClosing {
		// Inner steps go first, so that no scope is reviewed while empty.
		for _, s := range slices.Backward(r.liveWithin(r.peek(0))) {
			if s.State == record.Interrupted {
				r.retryStep(r.at(s.Index))
			}
		}
	}
}

// undoneNodes lists what the run's compensation undid. A loop with an undone pass begins again.
func (r *run) undoneNodes() (nodes []*definitions.Node) {
	if r.Body.Undoing == 0 {
		return nil
	}
	list, undone := r.peek(r.Body.Undoing).Frame, map[*definitions.Node]bool{}
	for i := range list.Total {
		if s := r.peek(r.peek(list.Base + i).More().Undoes); s.Has(record.Undone) {
			undone[r.node(s)] = true
		}
	}
	for _, node := range r.flow.Nodes {
		if undone[node] {
			nodes = append(nodes, node)
		}
		if node.Repeat != nil && slices.ContainsFunc(node.Repeat.Body, func(inner *definitions.Node) bool { return undone[inner] }) {
			nodes = append(nodes, node.Repeat.From)
		}
	}
	return nodes
}

// retryStep gives a faulted step a new set of attempts, under the same key.
func (r *run) retryStep(s *step) {
	if !s.State.Faulted() {
		return
	}
	r.revive(s)
	if s.Frame != nil {
		r.review(s)
	}
}

// revive opens a faulted step, and the scopes that had failed because of it.
func (r *run) revive(s *step) {
	if !s.State.Faulted() {
		return
	}
	r.revive(r.at(s.Scope))
	was, node := r.tokenOf(s), r.node(s)
	r.jot(&record.Note{Time: s.Ended, Type: "node." + string(nodeStatus(s)), Node: node.ID, Detail: s.More().Error, Item: r.itemIndex(s)})
	if s.Frame != nil {
		r.setState(s, record.Active)
		if !s.Has(record.Item) {
			r.attachBoundaries(s, node)
		}
	} else {
		s.Started, s.Worker = 0, ""
		r.ready(s)
	}
	if s.Ended = 0; s.Rare != nil {
		s.Rare.Failures, s.Rare.Lost, s.Rare.Error = 0, 0, ""
	}
	if r.flow.Form == definitions.DAG && !s.Has(record.Item) {
		r.pass(s, was)
	}
}

var itemPattern = regexp.MustCompile(`^(.+)\[(\d{1,9})\]$`)

// target finds the steps that an operator means by a node's id, or by "ID[INDEX]" for one item.
func (r *run) target(name string) (*definitions.Node, []*step, *wire.Error) {
	id, item := name, -1
	if match := itemPattern.FindStringSubmatch(name); match != nil {
		id = match[1]
		item, _ = strconv.Atoi(match[2])
	}
	node, refused := r.named(id)
	if refused != nil {
		return nil, nil, refused
	}
	shown := r.shown(node)
	if item >= 0 {
		if shown.Frame == nil || item >= shown.Frame.Total {
			return nil, nil, wire.Errorf(wire.NotFound, "the node %q has no item %d", id, item)
		}
		return node, []*step{r.peek(shown.Frame.Base + item)}, nil
	}
	steps := slices.DeleteFunc(r.liveWithin(r.peek(0)), func(s *step) bool { return r.node(s) != node || r.itemIndex(s) != nil })
	if len(steps) == 0 {
		steps = []*step{shown}
	}
	return node, steps, nil
}

// skip ends a node with a given output, and lets its successors run. One that is pending is skipped when its turn comes.
func (r *run) skip(name string, output []byte) *wire.Error {
	node, steps, refused := r.target(name)
	if refused != nil {
		return refused
	}
	s, isUndo := steps[0], steps[0].More().Undoes != 0
	switch awaited := s.State == record.Pending && (s.Has(record.Item) || r.flow.Form == definitions.DAG && node.Undoes == nil); {
	case s.State == record.Bypassed || s.Has(record.Bypass):
		return nil
	case r.isOver(), !isUndo && r.compensating():
		return r.forbids("skip a node")
	case !isUndo && r.undoFailed():
		return r.forbids("skip a node until the undo that failed is retried or skipped")
	case s.Has(record.Item) && !r.peek(s.Scope).State.Live():
		return wire.Errorf(wire.Conflict, "the node %q has ended, so its items cannot be skipped", node.ID)
	case node.Kind == definitions.State, !s.State.Live() && !awaited:
		return wire.Errorf(wire.Conflict, "the node %q is %s, so it cannot be skipped", name, nodeStatus(s))
	}
	r.jot(&record.Note{Time: r.stamp(), Type: "node.skip", Node: node.ID, Item: r.itemIndex(s), Actor: r.c.actorName(), Data: r.keep(output)})
	switch {
	case isUndo:
		r.reopen()
	case s.State == record.Pending && !s.Has(record.Item):
		// That mends nothing, so a failed run does not do again what it has undone.
	default:
		if r.forward(); s.Has(record.Item) && !r.peek(s.Scope).State.Live() {
			r.skipAgain(s, output)
			return nil
		}
		_, steps, _ = r.target(name)
	}
	for _, s := range steps {
		r.bypass(r.at(s.Index), output)
	}
	return nil
}

// skipAgain passes the skips of a foreach that was undone on to the step that does it again.
func (r *run) skipAgain(item *step, output []byte) {
	frame, next := r.peek(item.Scope).Frame, r.latest(r.at(0), r.node(item)).Edit()
	next.Skips = []record.Skip{{Item: item.Index - frame.Base, Element: item.More().Element, Output: r.keep(output)}}
	for i := range frame.Total {
		if other := r.peek(frame.Base + i); other.Has(record.Bypass) || other.State == record.Bypassed {
			next.Skips = append(next.Skips, record.Skip{Item: i, Element: other.More().Element, Output: other.Output})
		}
	}
}

func (r *run) bypass(s *step, output []byte) {
	if s.State == record.Pending {
		s.Flags, s.Output = s.Flags|record.Bypass, r.keep(output)
		return
	}
	if !s.State.Live() {
		return
	}
	r.stop(s)
	r.revive(s)
	if s.Frame != nil {
		r.abandonAll(s, record.Cancelled)
	}
	r.succeed(s, record.Bypassed, output)
}

// rerun activates a node again, with all that follows it.
func (r *run) rerun(id string) *wire.Error {
	node, refused := r.named(id)
	if refused != nil {
		return refused
	}
	s := r.shown(node)
	switch {
	case r.status() == wire.Cancelled, r.compensating(), r.undoFailed():
		return r.forbids("rerun a node")
	case node.Undoes != nil, node.Host != nil, r.flow.Form == definitions.StateMachine && node.Enters == "" && node.Type != "state":
		return wire.Errorf(wire.Conflict, "the node %q does not run by itself; rerun the one that it belongs to", id)
	case s.State == record.Pending && s.Prev == 0:
		return wire.Errorf(wire.Conflict, "the node %q has not run yet", id)
	case !r.peek(s.Scope).State.Live():
		return wire.Errorf(wire.Conflict, "the sub-process around %q has ended; rerun that", id)
	}
	r.thaw()
	r.note("node.rerun", id, "", nil)
	r.forward()
	scope := r.at(s.Scope)
	r.revive(scope)
	r.goBack(scope, node)
	return nil
}

// redrive retries the runs of a page of dead letters.
func (c *Core) redrive(filter *wire.DeadFilter) *wire.Reply {
	reply := &wire.Reply{}
	for _, letter := range c.deadLetters(filter) {
		r := c.run(letter.Run)
		_, index := parseStepName(letter.ID)
		if reply.Cursor = letter.ID; r.compensating() {
			continue
		}
		if reply.Count++; !r.peek(index).Has(record.Dead) {
			continue
		}
		r.guard(func() {
			r.note("node.retry", letter.Node, "", nil)
			if r.undoFailed() {
				r.retry()
				return
			}
			r.forward()
			r.retryStep(r.at(index))
		})
	}
	return reply
}
