package runs

import (
	"slices"

	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// An alias is a name under which a flow starts only once. It lasts as long as its run.

// BusinessAlias is that of a business key.
func BusinessAlias(flow, businessKey string) string { return "K/" + key.Digest(flow, businessKey) }

// RequestAlias is that of a start's idempotency key.
func RequestAlias(flow, requestKey string) string { return "I/" + key.Digest(flow, requestKey) }

// EventAlias is that of an event's id, with whatever else tells the event from others.
func EventAlias(flow string, id ...string) string {
	return "E/" + key.Digest(append([]string{flow}, id...)...)
}

// Alias returns the run that has an alias. One that is only reserved is taken, and has no run.
func (t *Table) Alias(name string) (id string, taken bool) {
	found, _ := state.Try[alias](t.state, name)
	// A run that has lost its header leaves its aliases behind.
	if found == nil || found.Run != "" && t.Header(found.Run) == nil {
		return "", false
	}
	return found.Run, true
}

// CheckAlias refuses an alias that is damaged: it has a run, but nobody can say which.
func (t *Table) CheckAlias(name string) *wire.Error {
	if _, damage := state.Try[alias](t.state, name); damage != nil {
		return wire.Errorf(wire.Conflict, "the key has started a run before, but %v", damage)
	}
	return nil
}

// Name gives a new run its aliases.
func (t *Table) Name(r *run.Run, aliases []string) {
	r.Aliases = slices.Clone(aliases)
	for _, name := range aliases {
		t.state.Shelve(name, &alias{Run: r.ID})
	}
}

// Reserve takes an alias for a run that is yet to start.
func (t *Table) Reserve(name string) { t.state.Shelve(name, &alias{}) }

// Release frees an alias that no run has got since it was reserved.
func (t *Table) Release(name string) {
	if id, _ := t.Alias(name); id == "" {
		t.state.Delete(name)
	}
}
