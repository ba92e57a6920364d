package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/braidflow/braid/executors"
)

func (e *Engine) work(context.Context) error {
	c := &e.config
	if len(c.Executors) == 0 {
		return nil
	}
	worker := executors.New(e.Link(), c.Worker)
	for _, taskType := range slices.Sorted(maps.Keys(c.Executors)) {
		worker.Handle(taskType, c.Executors[taskType], c.Slots)
	}
	e.background(worker.Run)
	return nil
}
