package runs

import (
	"slices"

	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// An alias is a name under which a flow starts only once. It lasts as long as its run.

// BusinessAlias is that of a business key.
func BusinessAlias(flow, businessKey string) string { return "K/" + key.Digest(flow, businessKey) }

// RequestAlias is that of a start's idempotency key.
func RequestAlias(flow, requestKey string) string { return "I/" + key.Digest(flow, requestKey) }

// EventAlias is that of an event's id. An event with no id has none.
func EventAlias(flow, id string) string {
	if id == "" {
		return ""
	}
	return "E/" + key.Digest(flow, id)
}

// Alias returns the run that has an alias. One that is only reserved is taken, and has no run.
func (t *Table) Alias(name string) (id string, taken bool) {
	if found := state.Get[alias](t.state, name); found != nil {
		return found.Run, true
	}
	return "", false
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
