// Package wire holds the values that Braid's clients and workers exchange with it: runs, tasks, filters and refusals.
package wire

import "time"

// A Status is the state of a run or of a node.
type Status string

// The statuses. Paused is for runs only; Pending, Waiting and Skipped are for nodes only.
const (
	Pending   Status = "pending"
	Queued    Status = "queued"
	Running   Status = "running"
	Waiting   Status = "waiting"
	Paused    Status = "paused"
	Completed Status = "completed"
	Failed    Status = "failed"
	Skipped   Status = "skipped"
	Cancelled Status = "cancelled"
)

// RunStatuses lists the statuses that a run can have.
var RunStatuses = []Status{Queued, Running, Paused, Completed, Failed, Cancelled}

// Ended reports whether nothing more happens without an operator.
func (s Status) Ended() bool {
	return s == Completed || s == Failed || s == Cancelled || s == Skipped
}

// A Run is one instance of a flow. Lists leave out Input, Output and Nodes.
type Run struct {
	ID      string `json:"id"`
	Flow    string `json:"flow"`
	Version int    `json:"version"`
	Key     string `json:"key,omitempty"`
	Status  Status `json:"status"`
	// State and Triggers are a state machine's state and the triggers that lead out of it.
	State        string    `json:"state,omitempty"`
	Triggers     []string  `json:"triggers,omitempty"`
	Compensating bool      `json:"compensating,omitempty"`
	Input        JSON      `json:"input,omitempty"`
	Output       JSON      `json:"output,omitempty"`
	Variables    JSON      `json:"variables,omitempty"`
	Error        string    `json:"error,omitempty"`
	Parent       string    `json:"parent,omitempty"`
	Initiator    string    `json:"initiator,omitempty"`
	Created      time.Time `json:"created_at"`
	Ended        time.Time `json:"ended_at,omitzero"`

	Nodes map[string]Node `json:"nodes,omitempty"`
}

// A Node is the latest activation of one node of a run.
type Node struct {
	Status Status `json:"status"`
	// Remaining counts the predecessors that have not yet completed or been skipped.
	Remaining int    `json:"remaining"`
	Attempts  int    `json:"attempts"`
	Output    JSON   `json:"output,omitempty"`
	Error     string `json:"error,omitempty"`
	Cached    bool   `json:"cached,omitempty"`
	// Undone is set once the node has been compensated.
	Undone bool      `json:"undone,omitempty"`
	Child  string    `json:"child,omitempty"`
	Items  *Progress `json:"items,omitempty"`
	// Queued is when the node became ready; Started is when its latest attempt began.
	Queued  time.Time `json:"queued_at,omitzero"`
	Started time.Time `json:"started_at,omitzero"`
	Ended   time.Time `json:"ended_at,omitzero"`
}

// Progress counts the items of a foreach.
type Progress struct {
	Total  int `json:"total"`
	Done   int `json:"done"`
	Failed int `json:"failed"`
}

// A History is a page of what happened to a run, oldest first.
type History struct {
	Events []HistoryEvent `json:"events"`
	Next   string         `json:"next,omitempty"`
}

// A HistoryEvent is one line of a run's history.
type HistoryEvent struct {
	Time time.Time `json:"time"`
	// Type is "run.", "node." or "attempt." and then a status, or the action that someone took.
	Type string `json:"type"`
	Node string `json:"node,omitempty"`
	// Key names the activation; Item is its index in a foreach.
	Key     string `json:"key,omitempty"`
	Item    *int   `json:"item,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
	Worker  string `json:"worker,omitempty"`
	Actor   string `json:"actor,omitempty"`
	Child   string `json:"child,omitempty"`
	Detail  string `json:"detail,omitempty"`
	Input   JSON   `json:"input,omitempty"`
	Output  JSON   `json:"output,omitempty"`
	Error   string `json:"error,omitempty"`
}

// An Explanation says why a run is not done, and where its time went.
type Explanation struct {
	Run    string `json:"run"`
	Status Status `json:"status"`
	// Summary is about the run as a whole: a pause, a slot, a failure.
	Summary string `json:"summary,omitempty"`
	// Holders are the runs that hold the slots a queued run waits for.
	Holders []string        `json:"holders,omitempty"`
	Nodes   map[string]Wait `json:"nodes"`
	// CriticalPath is the chain of nodes that has decided the run's duration so far.
	CriticalPath []string `json:"critical_path"`
}

// A Wait is what one unfinished node is waiting for.
type Wait struct {
	Status Status `json:"status"`
	// Reason is one of: predecessors, blocked, paused, slot, no_worker, worker, running, callback, backoff,
	// rate, timer, signal, event, person, child, items, scope, loop, transition, failed.
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	On      []string  `json:"on,omitempty"`
	Until   time.Time `json:"until,omitzero"`
}

// A Lifecycle event tells anyone who listens what a run did. It comes at least once.
type Lifecycle struct {
	Event   string    `json:"event"`
	ID      string    `json:"id"`
	Key     string    `json:"key"`
	Flow    string    `json:"flow"`
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Node    string    `json:"node,omitempty"`
	State   string    `json:"state,omitempty"`
	Item    string    `json:"item,omitempty"`
	Error   string    `json:"error,omitempty"`
	// Output is left out when it is larger than 64 KiB.
	Output JSON `json:"output,omitempty"`
}

// An Item is an open human task.
type Item struct {
	ID          string    `json:"id"`
	Run         string    `json:"run"`
	Flow        string    `json:"flow"`
	Key         string    `json:"key,omitempty"`
	Node        string    `json:"node"`
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Assignee    string    `json:"assignee"`
	Users       []string  `json:"users,omitempty"`
	Groups      []string  `json:"groups"`
	Form        []Field   `json:"form,omitempty"`
	Data        JSON      `json:"data,omitempty"`
	Created     time.Time `json:"created_at"`
	Due         time.Time `json:"due_at,omitzero"`
}

// A Field is one input of a flow or a form.
type Field struct {
	Name        string `json:"name"`
	Type        string `json:"type,omitempty"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
	Default     JSON   `json:"default,omitempty"`
	Enum        []JSON `json:"enum,omitempty"`
}

// A MigrationPlan says what a migration does to each node.
type MigrationPlan struct {
	From int `json:"from"`
	To   int `json:"to"`
	// Kept maps the old ids of the nodes that have begun to their new ids.
	Kept    map[string]string `json:"kept"`
	Dropped []string          `json:"dropped"`
	Added   []string          `json:"added"`
}
