package protocol

import "github.com/braidflow/braid/runtime/wire"

// A Message goes between a run and its child.
type Message struct {
	Kind MessageKind `json:"kind"`
	// Ancestors ends with the parent, whose Step waits for the Child. A cancel needs none.
	Ancestors []string `json:"ancestors"`
	Step      int      `json:"step"`
	Child     string   `json:"child"`
	// Branch names the runs that stop together with the Child, and Stopped, on a cancel, says that they do.
	Branch  string `json:"branch,omitempty"`
	Stopped bool   `json:"stopped,omitempty"`

	Flow      string      `json:"flow,omitempty"`
	Data      wire.JSON   `json:"data,omitempty"`
	Initiator string      `json:"initiator,omitempty"`
	Trace     string      `json:"trace,omitempty"`
	Chain     string      `json:"chain,omitempty"`
	Status    wire.Status `json:"status,omitempty"`
	Error     string      `json:"error,omitempty"`
	Code      string      `json:"code,omitempty"`
}

// A MessageKind says what a Message asks or tells.
type MessageKind string

// The kinds of message. ChildEnded goes to the parent, Overgrown to the top of a branch, and the rest to the child.
const (
	StartChild  MessageKind = "start"
	ResumeChild MessageKind = "resume"
	CancelChild MessageKind = "cancel"
	ChildEnded  MessageKind = "ended"
	Overgrown   MessageKind = "overgrown"
)
