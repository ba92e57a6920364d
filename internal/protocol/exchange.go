package protocol

import (
	"cmp"
	"math"
	"slices"

	"github.com/braidflow/braid/runtime/wire"
)

// NoRef is the queue of the tasks whose node has no ref.
const NoRef = "_"

// NoReason is the error of an attempt that was failed without one.
const NoReason = "the worker gave no reason"

// A Priority orders the tasks that wait for the same workers.
type Priority int

// The priorities.
const (
	Normal Priority = iota
	High
	Low
)

// Weight is the share of workers' slots that a priority gets while others wait too.
func (p Priority) Weight() int { return [...]int{Normal: 4, High: 16, Low: 1}[p] }

// An Exchange is all that a worker has to tell one partition. Reports are applied
// first, so the same entry can claim the tasks that they make ready.
type Exchange struct {
	Worker  string        `json:"worker"`
	Reports []wire.Report `json:"reports,omitempty"`
	// Renew holds the tokens of tasks that are still running.
	Renew  []string `json:"renew,omitempty"`
	Claims []Claim  `json:"claims,omitempty"`
	// Pins are proposals. Of those for one key and round, the first stands.
	Pins []Pin `json:"pins,omitempty"`
}

// A Claim asks for leases on up to Max ready tasks.
type Claim struct {
	Type string `json:"type"`
	// Refs limits the claim to these queues. Empty means all of the type's.
	Refs    []string `json:"refs,omitempty"`
	Max     int      `json:"max"`
	LeaseMS int64    `json:"lease_ms,omitempty"`
	// SlotBytes, if set, makes Max a number of slots, of which a task takes one for each SlotBytes of its parameters.
	// The last task may take more than are left. The answer then has Queues.
	SlotBytes int `json:"slot_bytes,omitempty"`
	// Each, if set, limits the slots that go to one queue. Caps has other limits for some.
	Each int            `json:"each,omitempty"`
	Caps map[string]int `json:"caps,omitempty"`
	// Key and Round, if set, are those of a Pin. The claim then has a receipt of its own, which any entry can repeat.
	Key   string `json:"key,omitempty"`
	Round uint64 `json:"round,omitempty"`
}

// Cap returns how many slots the claim gives to a queue.
func (c *Claim) Cap(ref string) int {
	if len(c.Refs) > 0 && !slices.Contains(c.Refs, ref) {
		return 0
	}
	if limit, listed := c.Caps[ref]; listed {
		return limit
	}
	return cmp.Or(c.Each, math.MaxInt)
}

// Slots returns how many slots a task takes, given a claim's SlotBytes.
func Slots(task *wire.Task, slotBytes int) int {
	if slotBytes <= 0 {
		return 1
	}
	return 1 + max(len(task.With)-1, 0)/slotBytes
}

// A Pin says from which partition a fetch with an idempotency key claims. A receipt gives a repeated claim the same
// leases, but only within one partition, so the copies of a fetch first agree on that partition through a pin.
// If the claim there holds no lease, they go on to the next round, with a new pin.
type Pin struct {
	Key string `json:"key"`
	// Round counts from 1.
	Round     uint64 `json:"round"`
	Partition int    `json:"partition"`
}

// PinPartition is the partition that keeps a key's pin.
func PinPartition(key string) int { return FlowPartition(key) }

// Exchanged answers an Exchange.
type Exchanged struct {
	Tasks []wire.Task `json:"tasks,omitempty"`
	// Queues has, by their index, the queues of the Tasks whose ref is not their queue, if a claim had SlotBytes.
	Queues map[int]string `json:"queues,omitempty"`
	// Refused maps the tokens that were not accepted to the reason.
	Refused map[string]*wire.Error `json:"refused,omitempty"`
	// Backlog has, for each claimed type with tasks left, the highest priority among them.
	Backlog map[string]Priority `json:"backlog,omitempty"`
	// Counts says how many of Tasks, in order, went to each claim with a key.
	Counts []int `json:"counts,omitempty"`
	// Pins has, for each that was proposed, the one that stands.
	Pins []Pin `json:"pins,omitempty"`
}

// Queue returns the queue of the task at an index.
func (e *Exchanged) Queue(index int) string { return cmp.Or(e.Queues[index], e.Tasks[index].Ref) }

// NameQueue says which queue the last task came from.
func (e *Exchanged) NameQueue(queue string) {
	last := len(e.Tasks) - 1
	if queue == e.Tasks[last].Ref {
		return
	}
	if e.Queues == nil {
		e.Queues = map[int]string{}
	}
	e.Queues[last] = queue
}

// A ReadyTask announces a task that waits for a claim.
type ReadyTask struct {
	Key  string `json:"key"`
	Run  string `json:"run"`
	Node string `json:"node"`
	// Log is the subject on which to claim it.
	Log string `json:"log"`
}
