package scheduler

import (
	"fmt"
	"maps"

	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A run's variables are stored as one object. Small changes to a large one are kept apart, as the root's
// Locals, so that the instances that go through a long collection do not each write it again.

const maxAmendments = 16 << 10

func (r *run) amendments() record.Value { return r.peek(0).More().Locals }

func overlaid(objects ...any) map[string]any {
	all := map[string]any{}
	for _, object := range objects {
		members, _ := object.(map[string]any)
		maps.Copy(all, members)
	}
	return all
}

func (r *run) variables() map[string]any {
	if r.vars == nil {
		if r.vars = r.decoded(r.Body.Vars); r.amendments() != nil {
			r.vars = overlaid(r.vars, r.decoded(r.amendments()))
		}
	}
	vars, _ := r.vars.(map[string]any)
	return vars
}

func (r *run) variablesJSON() []byte {
	if r.Body.Vars == nil || r.amendments() == nil {
		return r.json(r.Body.Vars)
	}
	return marshal(r.variables())
}

func (r *run) setVariables(changes map[string]any) error {
	if len(changes) == 0 {
		return nil
	}
	if _, large := blobNumber(r.Body.Vars); large {
		data, err := encode(overlaid(r.decoded(r.amendments()), changes))
		if err == nil && len(data) < min(len(r.json(r.Body.Vars))/4, maxAmendments) {
			r.overwrite(&r.at(0).Edit().Locals, data)
			return nil
		}
	}
	data, err := encode(overlaid(r.variables(), changes))
	if err != nil {
		return fmt.Errorf("the run's variables: %w", err)
	}
	if r.amendments() != nil {
		r.overwrite(&r.at(0).Rare.Locals, nil)
	}
	r.overwrite(&r.Body.Vars, data)
	return nil
}

// overwrite stores variables in place of others.
func (r *run) overwrite(stored *record.Value, data []byte) {
	// Decoded anew, they are what a scheduler with an empty cache would see.
	r.vars = nil
	if n, ok := blobNumber(*stored); ok {
		*state.Edit[record.Blob](r.c.state, partKey(blobPart, r.id, n)) = record.Blob{Data: data}
	} else {
		*stored = r.keep(data)
	}
}
