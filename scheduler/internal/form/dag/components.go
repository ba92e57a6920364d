package dag

import "github.com/braidflow/braid/scheduler/internal/record"

//go:generate go tool msgp -io=false -tests=false -unexported

var (
	passes = record.NewComponent[pass]("pass")
	loops  = record.NewComponent[waitingLoops]("loops")
)

// A pass is kept by the last node of a repeat, and by one inside it that can be undone.
type pass struct {
	// Before counts the passes before this one, and Previous is the step that ended them.
	Before   int `msg:"pass,omitempty"`
	Previous int `msg:"prev,omitempty"`
}

// waitingLoops, on the root, lists the steps that have ended a pass and wait for its side branches.
type waitingLoops struct {
	Steps []int `msg:"lp,omitempty"`
}
