package owner

import (
	"slices"

	"github.com/braidflow/braid/runtime/wire"
)

// A feature is something that a simulation has seen at work. A check that never meets its case proves nothing.
type feature string

var features = []feature{
	"func", "http", "mq", "set", "sleep", "signal", "event", "human", "flow", "hit: first", "hit: unique", "hit: collect",
	"join: all", "join: any", "join: always",
	"run.pause", "run.resume", "run.cancel", "run.retry", "run.migrate", "node.retry", "node.skip", "node.rerun", "node.fire", "node.timeout",
	"waits: predecessors", "waits: blocked", "waits: paused", "waits: no_worker", "waits: worker", "waits: running", "waits: callback",
	"waits: backoff", "waits: rate", "waits: timer", "waits: signal", "waits: event", "waits: person", "waits: transition",
	"waits: child", "waits: items", "waits: scope", "waits: loop", "waits: failed",
}

func declare(name feature) feature {
	features = append(features, name)
	return name
}

var (
	ambiguousTable = declare("two rules of a unique table match")
	continuedError = declare("a run goes on after an error")
	nestedForeach  = declare("a foreach over children that have one")
	laterPass      = declare("a later pass of a loop")
	childInALoop   = declare("a child in a loop")
	foreachOfWaits = declare("a foreach of waits")
	undoneNode     = declare("a compensation")
	cachedOutput   = declare("an output from the cache")
	slowCallback   = declare("a callback outlasts the lease and the queue timeout")
	lateCallback   = declare("a callback comes after its timeout")

	attemptTimeout   = declare("an attempt times out")
	queueTimeout     = declare("a task times out in its queue")
	timedOutRun      = declare("a run times out")
	fullRate         = declare("a rate holds an attempt back")
	slotsPerKey      = declare("each key has its own slots")
	overflowSkipped  = declare("overflow: skip")
	overflowReplaced = declare("overflow: replace")
	plannedMapping   = declare("a dry run maps a node to another")
	renamedTask      = declare("a task is tried again under a new name")
	disabledFlow     = declare("a disabled flow refuses a start")

	gatheredDuringARun      = declare("debounced events gather during a run")
	completeSet             = declare("a set of events starts a run")
	expiredSet              = declare("a set of events stays incomplete")
	missedTimes             = declare("missed times come to one run")
	skippedTime             = declare("a time that the clocks skip fires")
	remadeStream            = declare("a user's stream is made anew")
	eventOfAnEarlierVersion = declare("an earlier version reads a user's stream")
	refusedEvent            = declare("an event is not JSON")
)

func (w *world) reach(what feature, happened bool) {
	if happened {
		w.reached[what] = true
	}
}

// reachNode notes what a node that ended as the model says has shown.
func (w *world) reachNode(m *model, node modelNode, got wire.Node) {
	w.reach(ambiguousTable, node.hit == "unique" && got.Status == wire.Failed)
	w.reach(continuedError, node.continues && got.Status == wire.Failed)
	if got.Status != wire.Completed {
		return
	}
	w.reach(feature(node.kind), true)
	w.reach(feature("hit: "+node.hit), true)
	w.reach(feature("join: "+node.join), len(node.needs) > 1)
	w.reach(nestedForeach, node.kind == "flow" && node.items > 0 && slices.ContainsFunc(m.child.nodes, func(inner modelNode) bool { return inner.items > 0 }))
	w.reach(laterPass, node.inLoop && m.nodes[m.loopEnd].id == node.id)
	w.reach(childInALoop, node.inLoop && node.kind == "flow")
	w.reach(foreachOfWaits, node.items > 1 && (node.kind == "signal" || node.kind == "event"))
	w.reach(undoneNode, got.Undone)
	w.reach(cachedOutput, got.Cached)
}
