package wire

import "time"

// Lease periods.
const (
	DefaultLease = 15 * time.Second
	MaxLease     = 24 * time.Hour
)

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
	// Chain, on an mq task, goes into the message, so that a flow which triggers itself can be stopped.
	Chain string `json:"chain,omitempty"`
}

// A Secret marks one "${secrets.NAME}" that the flow's author wrote, as opposed to data that looks like one.
type Secret struct {
	Name string `json:"name"`
	// Path leads to the string: "ref", or "with" and then keys and indexes.
	Path []string `json:"path"`
	// Offset is where the reference begins in that string, in bytes.
	Offset int `json:"offset"`
}
