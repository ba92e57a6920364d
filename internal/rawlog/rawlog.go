// Package rawlog lets the scheduler's own tests give a flowtest.Engine log entries and queries, which users never see.
package rawlog

import "github.com/braidflow/braid/internal/protocol"

// Access reaches the partitions of one engine. Append and Ask return a refusal as their error.
type Access struct {
	// Append applies an entry, and all that follows from it at the present time.
	Append func(partition int, entry *protocol.Entry) (*protocol.Reply, error)
	Ask    func(partition int, query *protocol.Query) (*protocol.Answer, error)
	// Stored returns the size of all the records in the stores.
	Stored func() int
}

// Of opens a *flowtest.Engine. Package flowtest sets it, so that the engine needs no exported method for this.
var Of func(engine any) Access
