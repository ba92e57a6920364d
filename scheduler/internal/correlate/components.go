package correlate

import "github.com/braidflow/braid/scheduler/internal/record"

//go:generate go tool msgp -io=false -tests=false -unexported

var heard = record.NewComponent[heardEvent]("heard")

type heardEvent struct {
	// Key is that of the event which a wait took.
	Key string `msg:"heard,omitempty"`
}
