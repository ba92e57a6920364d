package tree

import (
	"strconv"
	"strings"

	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A tree grows breadth first, so a few levels of fan-out would have all their runs open at once. Past half
// its limit, each level therefore starts only a tenth of it, and holds the rest back. The lowest level waits
// for no other, so such a tree ends; one that keeps adding levels reaches the limit.
const levelsInLimit = 10

func levelKey(name string) string   { return "X/" + name }
func heldPrefix(name string) string { return "v/" + name + "/" }

// levelOf names the calls that runs of one depth make on one branch.
func levelOf(r *run.Run) string { return r.Branch() + "@" + strconv.Itoa(len(r.Ancestors)) }

// Start reports whether a step may start its child now. If not, the step is held until another makes way.
func (t *Trees) Start(r *run.Run, s *run.Step) bool {
	if !run.NeedsPlace(s) {
		// One that was released may have been cancelled since.
		return s.State == record.Waiting
	}
	name, limit := levelOf(r), t.turn.MaxDescendants
	open, own := state.Edit[count](t.state, countKey(r)), state.Edit[level](t.state, levelKey(name))
	if open.Started >= limit/2 && own.Started > limit/levelsInLimit {
		own.Holding = true
		r.Index(s, heldPrefix(name))
		return false
	}
	run.GivePlace(s, name)
	own.Started++
	open.Started++
	if open.Started > limit {
		t.overgrown(r, tooMany(r, limit, "open descendants"))
	}
	return true
}

// leave gives a step's place on its level to one that is held.
func (t *Trees) leave(r *run.Run, name string) {
	own := state.Edit[level](t.state, levelKey(name))
	if own.Holding && !t.isStopped(name[:strings.LastIndexByte(name, '@')]) {
		if t.release(r, name) {
			return
		}
		own.Holding = false
	}
	state.Edit[count](t.state, countKey(r)).Started--
	own.Started--
	if own.Started == 0 {
		t.state.Clear(levelKey(name))
	}
}

func (t *Trees) release(current *run.Run, name string) bool {
	for keys := range t.state.Pages(state.Prefix(heldPrefix(name), 1)) {
		for r, s := range t.runs.Steps(keys) {
			start := func() { r.StartHeld(r.Edit(s.Index), name) }
			if r == current {
				start()
			} else {
				t.runs.Change(r, start)
			}
			return true
		}
	}
	return false
}
