package record

import "github.com/braidflow/braid/runtime/wire"

// A State is where a step stands.
type State uint8

// The states. Those from Ready to Active are open; Failed and Interrupted wait for an operator.
const (
	Pending State = iota
	// Ready steps are on the run's agenda.
	Ready
	Queued
	Leased
	Callback
	Backoff
	// Parked steps wait for their rate.
	Parked
	Waiting
	// Active steps have a Frame, and wait for the steps in it.
	Active
	Failed
	// Interrupted steps were stopped when their run failed as a whole.
	Interrupted
	Completed
	// Handled steps failed, and the run went on.
	Handled
	Skipped
	// Bypassed steps were skipped by a person; what follows them runs.
	Bypassed
	Cancelled
)

// Open reports whether the step will end by itself.
func (s State) Open() bool { return s >= Ready && s <= Active }

// Faulted reports whether a retry would open the step again.
func (s State) Faulted() bool { return s == Failed || s == Interrupted }

// Live reports whether the step is open or faulted.
func (s State) Live() bool { return s >= Ready && s <= Interrupted }

var statuses = [...]wire.Status{
	Pending: wire.Pending, Ready: wire.Pending,
	Queued: wire.Queued, Backoff: wire.Queued, Parked: wire.Queued,
	Leased: wire.Running, Active: wire.Running,
	Callback: wire.Waiting, Waiting: wire.Waiting,
	Completed: wire.Completed,
	Failed:    wire.Failed, Handled: wire.Failed,
	Skipped: wire.Skipped, Bypassed: wire.Skipped,
	Cancelled: wire.Cancelled, Interrupted: wire.Cancelled,
}

// Status is the state as users see it.
func (s State) Status() wire.Status { return statuses[s] }

// Flags are a step's yes-or-no facts.
type Flags uint16

// The flags.
const (
	// Item steps are elements of a foreach or of a compensation.
	Item Flags = 1 << iota
	// Begun steps have passed their condition.
	Begun
	// Stuck steps are pending behind a failure.
	Stuck
	// Reported is set when a worker ended the latest attempt.
	Reported
	Dead
	Cached
	Undone
	// Fresh steps do not use the cache.
	Fresh
	// Bypass marks a pending step that a person has skipped.
	Bypass
	// Looping steps ended a pass, so their successors have not heard of them.
	Looping
	// Released steps have had their turn in a rate's line.
	Released
	// Migrated steps began their latest attempt under another version.
	Migrated
)

// A Step is one activation of a node. Its Page encodes it, apart from Index.
type Step struct {
	Index int
	// Node is the node's number plus one, or RootNode, UndoNode or DroppedNode.
	Node  int
	State State
	Flags Flags
	// Scope is the step in whose frame this one is.
	Scope int
	// Prev is the node's activation before this one.
	Prev int
	// On a node's first step in a frame, Latest is its newest and Live counts the live ones.
	Latest int
	Live   int

	// The predecessor counters: Settled have completed or been skipped, Taken have
	// completed, and Blocked cannot end without an operator.
	Settled int
	Taken   int
	Blocked int

	Attempt int
	// Ticket tells the step's current place in a queue from ones that it has left.
	Ticket  int
	Queued  int64
	Started int64
	Ended   int64
	// Renewed is when the lease began; it lasts for Period.
	Renewed int64
	Period  int64

	Worker string
	Ref    string
	Queue  string
	With   Value
	Output Value
	Frame  *Frame

	// components are sorted by name.
	components []component
}

// What Step.Node holds for steps that have no node in the flow.
const (
	RootNode = -iota
	UndoNode
	DroppedNode
)

// Has reports whether a flag is set.
func (s *Step) Has(flag Flags) bool { return s.Flags&flag != 0 }

// IsList reports whether the step's frame holds items.
func (s *Step) IsList() bool { return s.Frame != nil && s.Frame.Listed }
