// Package local is the executor of func nodes: Go functions, registered by name.
package local

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/braidflow/braid/executors"
)

// Type is the node type that a Funcs handles.
const Type = "func"

// Funcs holds functions by name. Its zero value is empty. Register them all before the worker runs.
type Funcs struct {
	byName map[string]executors.Func
}

// Register adds a function. A node's "with" is decoded into In, and Out becomes its output. It panics if the name is taken.
func Register[In, Out any](funcs *Funcs, name string, fn func(context.Context, In) (Out, error)) {
	if funcs.byName[name] != nil {
		panic(fmt.Sprintf("the func %q is registered twice", name))
	}
	if funcs.byName == nil {
		funcs.byName = map[string]executors.Func{}
	}
	funcs.byName[name] = func(ctx context.Context, task *executors.Task) (any, error) {
		var input In
		if len(task.With) > 0 {
			decoder := json.NewDecoder(bytes.NewReader(task.With))
			decoder.UseNumber()
			if err := decoder.Decode(&input); err != nil {
				return nil, executors.Permanent(fmt.Errorf("the input of %q: %w", name, err))
			}
		}
		return fn(ctx, input)
	}
}

// Refs lists the names, so that the worker claims only tasks that it can run.
func (f *Funcs) Refs() []string { return slices.Sorted(maps.Keys(f.byName)) }

// Execute calls the function that the task names.
func (f *Funcs) Execute(ctx context.Context, task *executors.Task) (any, error) {
	fn := f.byName[task.Ref]
	if fn == nil {
		return nil, fmt.Errorf("no func %q is registered", task.Ref)
	}
	return fn(ctx, task)
}
