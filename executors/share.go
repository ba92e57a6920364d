package executors

import (
	"cmp"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
)

// A demand is what a pool knows of one partition's tasks.
type demand struct {
	// waiting is set when tasks have been announced, and priority is the most urgent among them.
	waiting  bool
	priority protocol.Priority
	// used is set once any have been. Until then, reports to the partition carry no claim for the pool.
	used bool
	// served rises with each slot that the partition gets, the more slowly the higher its priority.
	served float64
}

func (d *demand) raise(priority protocol.Priority) {
	if !d.waiting || priority.Weight() > d.priority.Weight() {
		d.waiting, d.used, d.priority = true, true, priority
	}
}

func (d *demand) stride() float64 { return 1 / float64(d.priority.Weight()) }

// share divides the free slots among partitions by priority. When there are fewer slots than partitions, they take turns.
func (p *pool) share(among []int) (slots [protocol.Partitions]int) {
	free, weights := p.Slots-p.Busy-p.reserved, 0
	if free <= 0 || len(among) == 0 {
		return slots
	}
	for _, n := range among {
		weights += p.demand[n].priority.Weight()
	}
	slices.SortFunc(among, func(a, b int) int {
		return cmp.Compare(p.demand[a].served+p.demand[a].stride(), p.demand[b].served+p.demand[b].stride())
	})
	for _, n := range among {
		d := &p.demand[n]
		slots[n] = (free*d.priority.Weight() + weights - 1) / weights
		free, weights, d.served = free-slots[n], weights-d.priority.Weight(), d.served+float64(slots[n])*d.stride()
	}
	// A partition that was idle has saved up nothing.
	least := p.demand[slices.MinFunc(among, func(a, b int) int { return cmp.Compare(p.demand[a].served, p.demand[b].served) })].served
	for n := range p.demand {
		p.demand[n].served = max(p.demand[n].served-least, 0)
	}
	return slots
}
