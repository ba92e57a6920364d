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

// A queue is the tasks of one ref and priority, in linked rows.
type queue struct {
	Ref      string `msg:"r"`
	Priority int    `msg:"p"`
	Head     uint64 `msg:"h"`
	Tail     uint64 `msg:"t"`
	// Offset counts the places already taken from the head row.
	Offset int `msg:"o"`
	// Depth leaves out the places of steps that have left the queue.
	Depth  int    `msg:"d"`
	Served uint64 `msg:"s"`
}

// A row is a stretch of a queue.
type row struct {
	Places []record.Place `msg:"p"`
	Next   uint64         `msg:"n"`
}
