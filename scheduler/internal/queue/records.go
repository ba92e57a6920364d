package queue

import "github.com/braidflow/braid/scheduler/internal/record"

//go:generate go tool msgp -io=false -tests=false -unexported

// directory lists the executor types with queued tasks.
type directory struct {
	Types []string `msg:"types"`
}

// A family is the queues of one executor type that have tasks.
type family struct {
	Queues []*queue `msg:"q"`
	// Turn decides which priority is served next.
	Turn int `msg:"t"`
}

// A queue is the tasks of one ref and priority.
type queue struct {
	Ref      string `msg:"r"`
	Priority int    `msg:"p"`
	// The front lane has the next turn.
	lane `msg:",flatten"`
	// Last is the key of the last lane behind it, if there are any.
	Last string `msg:"l,omitempty"`
	// Depth leaves out the places of steps that have left the queue.
	Depth  int    `msg:"d"`
	Served uint64 `msg:"s"`
}

// A lane is the tasks of one flow in a queue, in linked rows.
type lane struct {
	// Flow is empty in a lane of earlier rules, which all flows shared.
	Flow string `msg:"f,omitempty"`
	Head uint64 `msg:"h"`
	Tail uint64 `msg:"t"`
	// Offset counts the places already taken from the head row.
	Offset int `msg:"o"`
	// Next is the key of the lane whose turn follows.
	Next string `msg:"n,omitempty"`
}

// A row is a stretch of a lane.
type row struct {
	Places []record.Place `msg:"p"`
	Next   uint64         `msg:"n"`
}
