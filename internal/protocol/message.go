package protocol

import "github.com/braidflow/braid/runtime/wire"

// A Message goes between a run and its child.
type Message struct {
	Kind MessageKind `json:"kind"`
	// Ancestors ends with the parent, whose Step waits for the Child.
	Ancestors []string `json:"ancestors"`
	Step      int      `json:"step"`
	Child     string   `json:"child"`

	Flow      string      `json:"flow,omitempty"`
	Data      wire.JSON   `json:"data,omitempty"`
	Initiator string      `json:"initiator,omitempty"`
	Trace     string      `json:"trace,omitempty"`
	Status    wire.Status `json:"status,omitempty"`
	Error     string      `json:"error,omitempty"`
	Code      string      `json:"code,omitempty"`
}

// A MessageKind says what a Message asks or tells.
type MessageKind string

// The kinds of message. Only ChildEnded goes to the parent.
const (
	StartChild  MessageKind = "start"
	ResumeChild MessageKind = "resume"
	CancelChild MessageKind = "cancel"
	ChildEnded  MessageKind = "ended"
)
