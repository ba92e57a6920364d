// Package record defines what the scheduler stores: MessagePack, apart from a Page. Tags are the stored names:
// they never change, and a new field's zero value must mean what older records meant.
// Times are microseconds since 1970, and 0 is never.
package record

import "github.com/braidflow/braid/definitions/expression"

//go:generate go run github.com/tinylib/msgp -io=false -tests=false -file . -o records_gen.go

// A Value is a user's JSON, or a zero byte and then the number of the Blob that holds it.
type Value = []byte

// A Run is the header of one instance of a flow, with its first steps.
type Run struct {
	Flow      string `msg:"f"`
	Version   int    `msg:"v"`
	Status    string `msg:"s"`
	Key       string `msg:"k,omitempty"`
	Initiator string `msg:"who,omitempty"`
	Error     string `msg:"err,omitempty"`
	State     string `msg:"st,omitempty"`
	Created   int64  `msg:"c"`
	Ended     int64  `msg:"e,omitempty"`
	// Ancestors are the runs above this one, root first.
	Ancestors []string `msg:"anc,omitempty"`
	// Marks are the keys of the records that last as long as the run.
	Marks []string `msg:"mk,omitempty"`
	// Archive is the sequence of the chunk that holds the Body, once that has left the store.
	Archive uint64 `msg:"a,omitempty"`
	Body    *Body  `msg:"b,omitempty"`
}

// Body is the part of a run that goes to the archive.
type Body struct {
	Input  Value  `msg:"i,omitempty"`
	Output Value  `msg:"o,omitempty"`
	Vars   Value  `msg:"v,omitempty"`
	Trace  string `msg:"tr,omitempty"`
	// Stamp is the time of the latest change; no two changes of a run share one.
	Stamp int64 `msg:"t"`

	Head  Page `msg:"h"`
	Steps int  `msg:"n"`
	Blobs int  `msg:"nb,omitempty"`
	Notes int  `msg:"nn,omitempty"`
	// Agenda lists the steps that are ready to begin.
	Agenda []int `msg:"ag,omitempty"`
	// Loops lists the repeats that wait for their side branches.
	Loops []int `msg:"lp,omitempty"`

	// Sweep is when the leases are next looked at.
	Sweep    int64 `msg:"sw,omitempty"`
	Deadline int64 `msg:"dl,omitempty"`
	// Left is the time to the deadline while the run is paused.
	Left int64 `msg:"lf,omitempty"`

	// Closing is the status that the run will end in, once Undoing has finished.
	Closing string `msg:"cl,omitempty"`
	Undoing int    `msg:"un,omitempty"`
	// Redo asks for a retry as soon as Undoing has finished.
	Redo     bool `msg:"rd,omitempty"`
	Reopened bool `msg:"ro,omitempty"`
	// Code names the business error that ended the run.
	Code string `msg:"cd,omitempty"`

	ParentStep int `msg:"ps,omitempty"`
	// Slot is the run's concurrency group, and Seat its index key there.
	Slot   string `msg:"sl,omitempty"`
	Seat   string `msg:"se,omitempty"`
	Gather string `msg:"ga,omitempty"`
	// Since and Cause are the time and sequence of the event that started the run.
	Since   int64    `msg:"si,omitempty"`
	Cause   uint64   `msg:"ca,omitempty"`
	Signals []Signal `msg:"sg,omitempty"`

	// Move is a state machine's latest transition; Trying is one whose guard is running.
	Move   *Move  `msg:"mv,omitempty"`
	Trying *Move  `msg:"ty,omitempty"`
	Steer  string `msg:"sr,omitempty"`
}

// A Signal waits for a node to take it.
type Signal struct {
	Name string `msg:"n"`
	Data Value  `msg:"d"`
}

// A Move is a transition of a state machine.
type Move struct {
	Trigger string `msg:"t"`
	From    string `msg:"f"`
	To      string `msg:"o"`
	Data    Value  `msg:"d,omitempty"`
	Actor   string `msg:"a,omitempty"`
	// Entry is the id under which the verdict is kept.
	Entry string `msg:"e,omitempty"`
	// Edge is the way out that is being tried; Refused names the guards that said no.
	Edge    int      `msg:"x,omitempty"`
	Refused []string `msg:"r,omitempty"`
}

// A Note is a line of history that no step implies.
type Note struct {
	Time   int64  `msg:"t"`
	Type   string `msg:"y"`
	Node   string `msg:"n,omitempty"`
	Item   *int   `msg:"i,omitempty"`
	Actor  string `msg:"a,omitempty"`
	Detail string `msg:"d,omitempty"`
	Data   Value  `msg:"v,omitempty"`
}

// A Blob is a value too large to rewrite with its page.
type Blob struct {
	Data []byte `msg:"d"`
	// Decoded and Stored cache Data for expressions.
	Decoded any                `msg:"-"`
	Stored  *expression.Stored `msg:"-"`
}

// A Chunk is one message of the archive.
type Chunk struct {
	Format int      `msg:"format"`
	Runs   []Packed `msg:"runs"`
}

// Packed is all the records of one run.
type Packed struct {
	ID     string `msg:"id"`
	Header []byte `msg:"h"`
	Parts  []Part `msg:"p,omitempty"`
}

// A Part is a page, blob or note, as it was stored.
type Part struct {
	Key  string `msg:"k"`
	Data []byte `msg:"d"`
}
