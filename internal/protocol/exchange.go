package protocol

import "github.com/braidflow/braid/runtime/wire"

// NoRef is the queue of the tasks whose node has no ref.
const NoRef = "_"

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
}

// A Claim asks for leases on up to Max ready tasks.
type Claim struct {
	Type string `json:"type"`
	// Refs limits the claim to these queues. Empty means all of the type's.
	Refs    []string `json:"refs,omitempty"`
	Max     int      `json:"max"`
	LeaseMS int64    `json:"lease_ms,omitempty"`
}

// Exchanged answers an Exchange.
type Exchanged struct {
	Tasks []wire.Task `json:"tasks,omitempty"`
	// Refused maps the tokens that were not accepted to the reason.
	Refused map[string]*wire.Error `json:"refused,omitempty"`
	// Backlog has, for each claimed type with tasks left, the highest priority among them.
	Backlog map[string]Priority `json:"backlog,omitempty"`
}

// A ReadyTask announces a task that waits for a claim.
type ReadyTask struct {
	Key  string `json:"key"`
	Run  string `json:"run"`
	Node string `json:"node"`
	// Log is the subject on which to claim it.
	Log string `json:"log"`
}
