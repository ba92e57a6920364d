package executors

import (
	"fmt"
	"slices"

	"github.com/braidflow/braid/internal/claim"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// A pool is the slots of one type.
type pool struct {
	wire.Pool
	executor Executor
	slots    *claim.Slots
}

// open checks a pool, and has it follow its backlog until stop is called.
func (w *Worker) open(p *pool) (stop func(), err error) {
	if p.Slots < 0 {
		return nil, fmt.Errorf("the type %q has %d slots; it needs at least one", p.Type, p.Slots)
	}
	p.slots = claim.NewSlots(p.Slots)
	// Any other number is one that somebody chose, which a lone ref may use up.
	if p.Slots == DefaultSlots {
		p.slots.KeepSpare()
	}
	if selective, ok := p.executor.(Selective); ok {
		p.Refs = selective.Refs()
		if len(p.Refs) == 0 {
			return nil, fmt.Errorf("the executor of the type %q has nothing registered", p.Type)
		}
	}
	found := func(n int, priority protocol.Priority) {
		w.update(func() { p.slots.Note(n, priority) })
	}
	return claim.Watch{Link: w.link, Type: p.Type, Refs: p.Refs, Found: found}.Subscribe()
}

// poolFor returns a pool that has a slot for a task, or nil.
func (w *Worker) poolFor(task *Task) *pool {
	for _, p := range w.pools {
		if p.Type != task.Type || p.slots.Tasks() >= p.Slots {
			continue
		}
		// A lone pool made every claim, so its refs need no search.
		if p.Refs == nil || len(w.pools) == 1 || slices.Contains(p.Refs, task.Ref) {
			return p
		}
	}
	return nil
}
