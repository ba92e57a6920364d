// Package claim decides where a worker asks for tasks: it follows which partitions have a backlog,
// and shares free slots among them by priority, and among refs. The Go worker and the client's Fetch both use it.
package claim

import (
	"cmp"
	"slices"

	"github.com/braidflow/braid/internal/protocol"
)

// A Backlog is what a worker knows of the tasks that wait for one claim. Its zero value knows of none.
// It is not safe for concurrent use.
type Backlog struct {
	partitions [protocol.Partitions]partition
}

type partition struct {
	// waiting is set while tasks are thought to wait, and priority is the most urgent among them.
	waiting  bool
	priority protocol.Priority
	// version counts the times that tasks were noted.
	version uint64
	// served rises with each slot that the partition gets, the more slowly the higher its priority.
	served float64
}

// stride is what one slot adds to served.
func (p *partition) stride() float64 { return 1 / float64(p.priority.Weight()) }

// Note records that tasks of a priority wait in a partition.
func (b *Backlog) Note(n int, priority protocol.Priority) {
	p := &b.partitions[n]
	if !p.waiting || priority.Weight() > p.priority.Weight() {
		p.priority = priority
	}
	p.waiting = true
	p.version++
}

// Include notes the tasks that another backlog knows of.
func (b *Backlog) Include(other *Backlog) {
	for n, p := range other.partitions {
		if p.waiting {
			b.Note(n, p.priority)
		}
	}
}

// Waiting reports whether a partition is thought to have tasks.
func (b *Backlog) Waiting(n int) bool { return b.partitions[n].waiting }

// Any reports whether any partition is.
func (b *Backlog) Any() bool {
	return slices.ContainsFunc(b.partitions[:], func(p partition) bool { return p.waiting })
}

// Version rises with each Note of a partition. It is 0 for one that never had tasks.
func (b *Backlog) Version(n int) uint64 { return b.partitions[n].version }

// Clear forgets a partition's tasks, unless more have been noted since a version.
func (b *Backlog) Clear(n int, version uint64) {
	if p := &b.partitions[n]; p.version == version {
		p.waiting = false
	}
}

// Update takes from a partition's answer to a claim what that left behind. The version is from before the claim
// was sent, so that an old answer cannot undo a newer announcement.
func (b *Backlog) Update(n int, version uint64, taskType string, answer *protocol.Exchanged) {
	priority, left := answer.Backlog[taskType]
	if !left {
		b.Clear(n, version)
		return
	}
	p := &b.partitions[n]
	p.waiting = true
	p.priority = priority
}

// Share divides free slots among the eligible partitions by the weights of their priorities.
// When there are fewer slots than partitions, they take turns.
func (b *Backlog) Share(free int, eligible func(n int) bool) (slots [protocol.Partitions]int) {
	if free <= 0 {
		return slots
	}
	among := make([]int, 0, protocol.Partitions)
	weights := 0
	for n := range b.partitions {
		if eligible(n) {
			among = append(among, n)
			weights += b.partitions[n].priority.Weight()
		}
	}
	if len(among) == 0 {
		return slots
	}
	due := func(n int) float64 { return b.partitions[n].served + b.partitions[n].stride() }
	slices.SortFunc(among, func(x, y int) int { return cmp.Compare(due(x), due(y)) })
	for _, n := range among {
		p := &b.partitions[n]
		weight := p.priority.Weight()
		// Rounding up favours the partition whose turn it is.
		slots[n] = (free*weight + weights - 1) / weights
		p.served += float64(slots[n]) * p.stride()
		free -= slots[n]
		weights -= weight
	}
	b.level(among)
	return slots
}

// level counts from the least served of the partitions that compete, so that an idle one saves up no turns.
func (b *Backlog) level(among []int) {
	least := b.partitions[among[0]].served
	for _, n := range among {
		least = min(least, b.partitions[n].served)
	}
	for n := range b.partitions {
		b.partitions[n].served = max(b.partitions[n].served-least, 0)
	}
}
