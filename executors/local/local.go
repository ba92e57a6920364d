// Package local is the executor of func nodes: Go functions, registered by name.
package local

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/braidflow/braid/executors"
)

// Type is the node type that a Funcs handles.
const Type = "func"

// Funcs holds functions by name. Its zero value is empty. Register them all before the worker runs.
type Funcs struct {
	byName map[string]executors.Func
}

// Register adds a function. A node's "with" is decoded into In, and Out becomes its output. It panics if the name is taken.
//
// A value that converts without loss, such as "3" or 3.0 to an int, is converted. Any other fails the node, with no retry.
func Register[In, Out any](funcs *Funcs, name string, fn func(context.Context, In) (Out, error)) {
	if funcs.byName[name] != nil {
		panic(fmt.Sprintf("the func %q is registered twice", name))
	}
	if funcs.byName == nil {
		funcs.byName = map[string]executors.Func{}
	}
	decodeInput := decoderFor[In]()
	funcs.byName[name] = func(ctx context.Context, task *executors.Task) (any, error) {
		input, err := decodeInput(task.With)
		if err != nil {
			return nil, executors.Permanent(fmt.Errorf("the input of %q: %w", name, err))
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

// Serve runs the functions as a worker until SIGTERM or an interrupt, and then drains. See executors.Serve.
func (f *Funcs) Serve(natsURL string, options ...nats.Option) error {
	return executors.Serve(natsURL, map[string]executors.Executor{Type: f}, options...)
}
