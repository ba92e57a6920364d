package wire

import "time"

// Lease periods.
const (
	DefaultLease = 15 * time.Second
	MaxLease     = 24 * time.Hour
)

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
	Worker  string   `json:"worker"`
	Reports []Report `json:"reports,omitempty"`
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

// A Report ends an attempt: with an error if it has one, otherwise with its output.
type Report struct {
	Token  string `json:"token"`
	Output JSON   `json:"output,omitempty"`
	Error  string `json:"error,omitempty"`
	// Code is a business error's name, which a BPMN boundary event can catch.
	Code      string `json:"code,omitempty"`
	Permanent bool   `json:"permanent,omitempty"`
	// RetryAfterMS is the least time before the next attempt.
	RetryAfterMS int64 `json:"retry_after_ms,omitempty"`
	// Callback gives up the lease and leaves the attempt open for a later report.
	Callback bool `json:"callback,omitempty"`
	// Unstarted hands back a task that was never run.
	Unstarted bool `json:"unstarted,omitempty"`
}

// Exchanged answers an Exchange.
type Exchanged struct {
	Tasks []Task `json:"tasks,omitempty"`
	// Refused maps the tokens that were not accepted to the reason.
	Refused map[string]*Error `json:"refused,omitempty"`
	// Backlog has, for each claimed type with tasks left, the highest priority among them.
	Backlog map[string]Priority `json:"backlog,omitempty"`
}

// A Task is a node's work under a lease.
type Task struct {
	// Token proves the lease on this attempt.
	Token string `json:"token"`
	// Key names the run, the node and its activation. It is the same for every attempt.
	Key     string `json:"key"`
	Run     string `json:"run"`
	Flow    string `json:"flow"`
	Node    string `json:"node"`
	Type    string `json:"type"`
	Ref     string `json:"ref,omitempty"`
	Attempt int    `json:"attempt"`
	With    JSON   `json:"with,omitempty"`
	// Secrets says where the worker writes secrets into Ref and With.
	Secrets   []Secret `json:"secrets,omitempty"`
	TimeoutMS int64    `json:"timeout_ms,omitempty"`
	Trace     string   `json:"traceparent,omitempty"`
}

// A Secret marks one "${secrets.NAME}" that the flow's author wrote, as opposed to data that looks like one.
type Secret struct {
	Name string `json:"name"`
	// Path leads to the string: "ref", or "with" and then keys and indexes.
	Path []string `json:"path"`
	// Offset is where the reference begins in that string, in bytes.
	Offset int `json:"offset"`
}

// A ReadyTask announces a task that waits for a claim.
type ReadyTask struct {
	Key  string `json:"key"`
	Run  string `json:"run"`
	Node string `json:"node"`
	// Log is the subject on which to claim it.
	Log string `json:"log"`
}

// Roles of a Member.
const (
	RoleScheduler = "scheduler"
	RoleWorker    = "worker"
)

// A Member is a live scheduler or worker, as it describes itself.
type Member struct {
	ID   string `json:"id"`
	Role string `json:"role"`
	// Joining asks the other members to answer at once; Leaving says goodbye.
	Joining bool   `json:"joining,omitempty"`
	Leaving bool   `json:"leaving,omitempty"`
	Pools   []Pool `json:"pools,omitempty"`
	// Partitions are the ones that a scheduler is serving.
	Partitions []int `json:"partitions,omitempty"`
	// Trouble says why a scheduler's partitions take no new work, if any do not.
	Trouble map[int]string `json:"trouble,omitempty"`
	// Unfit says that a scheduler cannot reach its store, so the others take its share.
	Unfit bool `json:"unfit,omitempty"`
}

// A Pool is a worker's subscription to one type.
type Pool struct {
	Type  string   `json:"type"`
	Refs  []string `json:"refs,omitempty"`
	Slots int      `json:"slots"`
	Busy  int      `json:"busy"`
}
