package wire

// An Actor is who asked for a change.
type Actor struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
	// Verified is set when a token vouches for the name; only candidates may then act on a human task.
	Verified bool `json:"verified,omitempty"`
	// Operator lets a verified actor release or reassign anyone's task.
	Operator bool `json:"operator,omitempty"`
}

// An Action is something that a person or program does to a run.
type Action string

// The actions. Those after Transition name a node or a human task.
const (
	Pause      Action = "pause"
	Resume     Action = "resume"
	Cancel     Action = "cancel"
	Withdraw   Action = "withdraw"
	Retry      Action = "retry"
	Migrate    Action = "migrate"
	Signal     Action = "signal"
	Transition Action = "transition"
	Skip       Action = "skip"
	Rerun      Action = "rerun"
	Fire       Action = "fire"
	ClaimItem  Action = "claim"
	Release    Action = "release"
	Reassign   Action = "reassign"
	Complete   Action = "complete"
)

// A Command applies an action to a run.
type Command struct {
	Action Action `json:"action"`
	Run    string `json:"run"`
	// Name is the node, signal, trigger or inbox item that the action concerns.
	Name string `json:"name,omitempty"`
	Data JSON   `json:"data,omitempty"`
	// Version and Mapping (old node id to new) are a migration's target.
	Version int               `json:"version,omitempty"`
	Mapping map[string]string `json:"mapping,omitempty"`
	// Assignee and Groups are whom a human task is reassigned to.
	Assignee string   `json:"assignee,omitempty"`
	Groups   []string `json:"groups,omitempty"`
	// To sends the run back or on to this node when a human task is completed.
	To string `json:"to,omitempty"`
}
