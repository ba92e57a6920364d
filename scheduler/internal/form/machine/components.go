package machine

import "github.com/braidflow/braid/scheduler/internal/record"

//go:generate go tool msgp -io=false -tests=false -unexported

// progress is kept on the root.
var progress = record.NewComponent[moves]("machine")

type moves struct {
	// Last is the latest transition, and Trying one whose guard is running.
	Last   *move `msg:"mv,omitempty"`
	Trying *move `msg:"ty,omitempty"`
	// Next is the trigger that the output of on_enter or on_exit has named.
	Next string `msg:"sr,omitempty"`
}

// A move is a transition.
type move struct {
	Trigger string `msg:"t"`
	From    string `msg:"f"`
	To      string `msg:"o"`
	Data    []byte `msg:"d,omitempty"`
	Actor   string `msg:"a,omitempty"`
	// Entry and Request say whom the verdict is for.
	Entry   string `msg:"e,omitempty"`
	Request string `msg:"q,omitempty"`
	// Edge is the way out that is being tried; Refused names the guards that said no.
	Edge    int      `msg:"x,omitempty"`
	Refused []string `msg:"r,omitempty"`
}
