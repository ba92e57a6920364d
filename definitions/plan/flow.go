// Package plan is the stored form of a flow: one graph of nodes and edges, with every default filled in.
//
// A compiler makes a plan before the deploy is logged, and the scheduler runs only plans. So a compiler
// can accept more or less, or read a file another way, and no deployed flow changes. The JSON names here
// are stored: a field's meaning never changes, and a new one's zero value means what older plans meant.
package plan

import (
	"encoding/json"
	"slices"
	"time"
)

// A Form is the notation that a flow was written in. It selects the rules by which a run moves through the graph.
type Form string

// The forms.
const (
	DAG          Form = "dag"
	StateMachine Form = "state_machine"
	BPMN         Form = "bpmn"
)

// A Flow is one version of a definition. It does not change after Link.
type Flow struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Form        Form   `json:"form"`
	// Digest is equal for files that differ only in encoding and layout.
	Digest  string  `json:"digest"`
	Edition Edition `json:"edition,omitempty"`

	Inputs      []Field       `json:"inputs,omitempty"`
	Triggers    []*Trigger    `json:"triggers,omitempty"`
	Concurrency *Concurrency  `json:"concurrency,omitempty"`
	Timeout     time.Duration `json:"timeout,omitempty"`
	// Priority is "high", "low" or, for normal, empty.
	Priority string `json:"priority,omitempty"`
	Output   *Expr  `json:"output,omitempty"`
	// Variables gives a run variables. They start as its input, and are its output if the flow names none.
	Variables bool `json:"variables,omitempty"`
	// InitiatorVariable names a variable that is set to whoever starts a run.
	InitiatorVariable string `json:"initiator_variable,omitempty"`
	// UndoOnFailure makes a run that fails or is cancelled compensate its completed nodes.
	UndoOnFailure bool `json:"undo_on_failure,omitempty"`
	// Starts are activated when a run begins.
	Starts []*Node `json:"starts,omitempty"`
	// Nodes holds every node by its number, including those in scopes, guards and compensations.
	Nodes []*Node `json:"-"`

	// Link derives the rest.

	// Members are the nodes that are in no scope; EventStarts, those of them that are event starts.
	Members, EventStarts []*Node `json:"-"`
	// EventWaits are the nodes that wait for an event; InclusiveJoins, those with that join.
	EventWaits, InclusiveJoins []*Node `json:"-"`
	// Compensates is set if any node can be undone.
	Compensates bool `json:"-"`

	byID map[string]*Node
}

// Node returns the node with an id, or nil.
func (f *Flow) Node(id string) *Node { return f.byID[id] }

// A Field is one typed input of a flow or a form. An empty Type takes any value.
type Field struct {
	Name        string            `json:"name"`
	Type        string            `json:"type,omitempty"`
	Description string            `json:"description,omitempty"`
	Required    bool              `json:"required,omitempty"`
	Default     json.RawMessage   `json:"default,omitempty"`
	Enum        []json.RawMessage `json:"enum,omitempty"`
}

// Concurrency limits a flow's open runs for each key.
type Concurrency struct {
	Key      *Expr    `json:"key,omitempty"`
	Limit    int      `json:"limit"`
	Overflow Overflow `json:"overflow"`
}

// Overflow says what happens to a run that finds no free slot.
type Overflow string

// The kinds of overflow.
const (
	OverflowQueue   Overflow = "queue"
	OverflowSkip    Overflow = "skip"
	OverflowReplace Overflow = "replace"
)

// A Trigger starts runs on events or on a schedule.
type Trigger struct {
	// Events holds one pattern, or with All set, the names that must all come.
	Events []string `json:"events,omitempty"`
	// Stream is the user's JetStream stream in which Events are subjects. Empty is Braid's own.
	Stream   string    `json:"stream,omitempty"`
	Schedule *Schedule `json:"schedule,omitempty"`

	When     *Expr     `json:"when,omitempty"`
	Key      *Expr     `json:"key,omitempty"`
	Input    *Expr     `json:"input,omitempty"`
	Debounce *Debounce `json:"debounce,omitempty"`
	All      *All      `json:"all,omitempty"`
	// Start is activated in place of the flow's Starts.
	Start *Node `json:"start,omitempty"`
}

// A Schedule gives the times at which a trigger fires.
type Schedule struct {
	Notation Notation `json:"notation"`
	Text     string   `json:"text"`
	// Zone is the name of a Cron's time zone. Empty is UTC.
	Zone string `json:"zone,omitempty"`
	// End is the time after which a BPMN timer no longer fires.
	End string `json:"end,omitempty"`
}

// A Notation says how to read a schedule's text.
type Notation string

// The notations. All but Cron are named as in BPMN.
const (
	Cron         Notation = "cron"
	TimeDate     Notation = "timeDate"
	TimeDuration Notation = "timeDuration"
	TimeCycle    Notation = "timeCycle"
)

// Debounce gathers the events of one key into one run.
type Debounce struct {
	Key   *Expr         `json:"key,omitempty"`
	Quiet time.Duration `json:"quiet"`
	Max   time.Duration `json:"max"`
}

// All waits until each of a trigger's events has come for one key.
type All struct {
	Key    *Expr         `json:"key,omitempty"`
	Within time.Duration `json:"within"`
}

// Streams lists the user's streams that the flow's triggers read, each once.
func (f *Flow) Streams() (streams []string) {
	for _, trigger := range f.Triggers {
		if trigger.Stream != "" && !slices.Contains(streams, trigger.Stream) {
			streams = append(streams, trigger.Stream)
		}
	}
	return streams
}
