// Package definitions is the model that every form of flow compiles to: one graph of nodes and edges.
// Package load reads files into it.
package definitions

import (
	"time"

	"github.com/braidflow/braid/definitions/expression"
)

// Limits of a flow.
const (
	MaxFileSize = 8 << 20
	MaxIDLength = 200
	MaxNodes    = 25_000
	MaxRepeats  = 200
	MaxTriggers = 100
	// MaxExpressions counts each ${…} of a YAML or JSON file, with its aliases written out.
	MaxExpressions = 100_000
)

// A Form is the notation that a flow was written in.
type Form string

// The forms.
const (
	DAG          Form = "dag"
	StateMachine Form = "state_machine"
	BPMN         Form = "bpmn"
)

// A Flow is one version of a definition. It does not change after Link.
type Flow struct {
	ID, Name, Description string
	Form                  Form
	// Digest is equal for files that differ only in encoding and layout.
	Digest string

	Inputs      Fields
	Triggers    []*Trigger
	Concurrency *Concurrency
	Timeout     time.Duration
	// Priority is "high", "low" or, for normal, empty.
	Priority string
	Output   expression.Expr
	// InitiatorVariable names a variable that is set to whoever starts a run.
	InitiatorVariable string

	// Nodes holds every node, including those in scopes, guards and compensations.
	Nodes []*Node
	// Starts are activated when a run begins.
	Starts []*Node
	// Members are the nodes that are in no scope; Standbys, those of them that are standbys.
	Members, Standbys []*Node
	// EventWaits are the nodes that wait for an event; InclusiveJoins, those with that join.
	EventWaits, InclusiveJoins []*Node
	// Compensates is set if any node can be undone.
	Compensates bool

	byID map[string]*Node
}

// Node returns the node with an id, or nil.
func (f *Flow) Node(id string) *Node { return f.byID[id] }

// HasVariables reports whether the flow keeps variables: they start as the input and take in
// every object that a node, signal or transition returns. Expressions see them as "vars".
func (f *Flow) HasVariables() bool { return f.Form != DAG }

// Concurrency limits a flow's open runs for each key.
type Concurrency struct {
	Key      expression.Expr
	Limit    int
	Overflow Overflow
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
	Events []string
	// Stream is the user's JetStream stream in which Events are subjects. Empty is Braid's own.
	Stream   string
	Schedule Schedule

	When, Key, Input expression.Expr
	Debounce         *Debounce
	All              *All
	// Start is activated in place of the flow's Starts.
	Start *Node
}

// Debounce gathers the events of one key into one run.
type Debounce struct {
	Key        expression.Expr
	Quiet, Max time.Duration
}

// All waits until each of a trigger's events has come for one key.
type All struct {
	Key    expression.Expr
	Within time.Duration
}
