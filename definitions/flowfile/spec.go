// Package flowfile lets Go programs write flow files.
package flowfile

import "encoding/json"

// A Flow is a flow built in Go. Its fields are the keys of a flow file, and mean the same.
type Flow struct {
	ID          string           `json:"flow"`
	Name        string           `json:"name,omitempty"`
	Description string           `json:"description,omitempty"`
	Inputs      map[string]Field `json:"inputs,omitempty"`
	Triggers    []Trigger        `json:"triggers,omitempty"`
	Concurrency *Concurrency     `json:"concurrency,omitempty"`
	Timeout     string           `json:"timeout,omitempty"`
	Priority    string           `json:"priority,omitempty"`
	Nodes       map[string]Node  `json:"nodes,omitempty"`
	Initial     string           `json:"initial,omitempty"`
	States      map[string]State `json:"states,omitempty"`
	Transitions []Transition     `json:"transitions,omitempty"`
	Output      any              `json:"output,omitempty"`
}

// Source writes the flow as a file, ready to deploy.
func (f Flow) Source() ([]byte, error) { return json.MarshalIndent(f, "", "  ") }

// A Field is one of a flow's inputs.
type Field struct {
	Type        string `json:"type,omitempty"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
	Default     any    `json:"default,omitempty"`
	Enum        []any  `json:"enum,omitempty"`
}

// A Trigger has one of Event, Cron and All.
type Trigger struct {
	Event    string    `json:"event,omitempty"`
	Stream   string    `json:"stream,omitempty"`
	Cron     string    `json:"cron,omitempty"`
	Timezone string    `json:"timezone,omitempty"`
	All      *All      `json:"all,omitempty"`
	When     string    `json:"when,omitempty"`
	Key      string    `json:"key,omitempty"`
	Input    any       `json:"input,omitempty"`
	Debounce *Debounce `json:"debounce,omitempty"`
}

// All starts a run once each of Events has come for one key.
type All struct {
	Events []string `json:"events"`
	Key    string   `json:"key,omitempty"`
	Within string   `json:"within,omitempty"`
}

// Debounce gathers the events of one key into one run.
type Debounce struct {
	Key   string `json:"key,omitempty"`
	Quiet string `json:"quiet"`
	Max   string `json:"max,omitempty"`
}

// Concurrency limits the open runs of each key.
type Concurrency struct {
	Key      string `json:"key,omitempty"`
	Limit    int    `json:"limit,omitempty"`
	Overflow string `json:"overflow,omitempty"`
}

// A Node is one step of a flow.
type Node struct {
	Type         string   `json:"type"`
	Ref          string   `json:"ref,omitempty"`
	With         any      `json:"with,omitempty"`
	Name         string   `json:"name,omitempty"`
	Description  string   `json:"description,omitempty"`
	Needs        []string `json:"needs,omitempty"`
	When         string   `json:"when,omitempty"`
	Join         string   `json:"join,omitempty"`
	Retry        *Retry   `json:"retry,omitempty"`
	Timeout      string   `json:"timeout,omitempty"`
	QueueTimeout string   `json:"queue_timeout,omitempty"`
	OnError      string   `json:"on_error,omitempty"`
	Foreach      any      `json:"foreach,omitempty"`
	Parallel     int      `json:"parallel,omitempty"`
	Repeat       *Repeat  `json:"repeat,omitempty"`
	Compensate   *Node    `json:"compensate,omitempty"`
	Rate         *Rate    `json:"rate,omitempty"`
	Cache        *Cache   `json:"cache,omitempty"`
}

// Retry overrides the default policy: 3 attempts, 1s apart, doubling up to 5m.
type Retry struct {
	Attempts int     `json:"attempts,omitempty"`
	Delay    string  `json:"delay,omitempty"`
	Backoff  float64 `json:"backoff,omitempty"`
	MaxDelay string  `json:"max_delay,omitempty"`
}

// Repeat goes back to From while a condition holds.
type Repeat struct {
	From  string `json:"from,omitempty"`
	While string `json:"while"`
	Max   int    `json:"max,omitempty"`
}

// Rate limits a node's starts for each key.
type Rate struct {
	Key   string `json:"key,omitempty"`
	Limit int    `json:"limit"`
	Per   string `json:"per"`
}

// Cache reuses a node's output for a time.
type Cache struct {
	Key string `json:"key,omitempty"`
	For string `json:"for"`
}

// A State is one state of a state machine.
type State struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	OnEnter     *Node  `json:"on_enter,omitempty"`
	OnExit      *Node  `json:"on_exit,omitempty"`
	Final       bool   `json:"final,omitempty"`
}

// A Transition leads from a state to another. Guard is a condition or a Node.
type Transition struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Trigger string `json:"trigger"`
	Guard   any    `json:"guard,omitempty"`
}
