package record

import (
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
)

//go:generate go tool msgp -io=false -tests=false -unexported
//msgp:replace wire.Status with:string

// A Value is a user's JSON, or says where to find it. Only package run reads one.
type Value = []byte

// A Run is the header of one instance of a flow, with its first steps.
type Run struct {
	Flow      string      `msg:"f"`
	Version   int         `msg:"v"`
	Status    wire.Status `msg:"s"`
	Key       string      `msg:"k,omitempty"`
	Initiator string      `msg:"who,omitempty"`
	Error     string      `msg:"err,omitempty"`
	State     string      `msg:"st,omitempty"`
	Created   int64       `msg:"c"`
	Ended     int64       `msg:"e,omitempty"`
	// Ancestors are the runs above this one, root first.
	Ancestors []string `msg:"anc,omitempty"`
	// Aliases are the keys of the records that lead to the run for as long as it lasts.
	Aliases []string `msg:"mk,omitempty"`
	// Aside is set on what is left of a run with a damaged record. It has no Body.
	Aside bool `msg:"as,omitempty"`
	// Archive is the sequence of the chunk that holds the Body, once that has left the store.
	Archive uint64 `msg:"a,omitempty"`
	// Pieces are the earlier parts of a run that is too large for one chunk.
	Pieces []Piece `msg:"pc,omitempty"`
	// Files names those that the archived records refer to, which keeps them from being swept.
	Files []byte `msg:"fi,omitempty"`
	Body  *Body  `msg:"b,omitempty"`
}

// A Piece is the records of a run that one chunk holds: those from the last piece's end up to To.
type Piece struct {
	Chunk uint64 `msg:"c"`
	To    int    `msg:"t"`
	Size  int    `msg:"s"`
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
	// Largest is the size of the largest blob.
	Largest int `msg:"lg,omitempty"`
	// Agenda lists the steps that are ready to begin.
	Agenda []int `msg:"ag,omitempty"`
	// Yielded is when the run gave way to others. It begins no step until its timer of that time fires.
	Yielded int64 `msg:"y,omitempty"`

	// Sweep is when the leases are next looked at.
	Sweep    int64 `msg:"sw,omitempty"`
	Deadline int64 `msg:"dl,omitempty"`
	// Left is the time to the deadline while the run is paused.
	Left int64 `msg:"lf,omitempty"`

	// Closing is the status that the run will end in, once the step Undoing has finished.
	Closing wire.Status `msg:"cl"`
	Undoing int         `msg:"un,omitempty"`
	// Redo asks for a retry as soon as Undoing has finished.
	Redo     bool `msg:"rd,omitempty"`
	Reopened bool `msg:"ro,omitempty"`
	// Code names the business error that ended the run.
	Code string `msg:"cd,omitempty"`

	ParentStep int `msg:"ps,omitempty"`
	// Branch is the one that the run began on, unless that is its root's first. Branches counts its own since.
	Branch   string `msg:"br,omitempty"`
	Branches int    `msg:"bn,omitempty"`
	// Chain is empty unless an event started the run, or its root.
	Chain string `msg:"ch,omitempty"`
	// Group is the run's concurrency group, and Slot its index key there.
	Group string `msg:"sl,omitempty"`
	Slot  string `msg:"se,omitempty"`
	// Gather is the key of the debounce that started the run.
	Gather string `msg:"ga,omitempty"`
	// Since and Cause are the time and sequence of the event that started the run.
	Since int64  `msg:"si,omitempty"`
	Cause uint64 `msg:"ca,omitempty"`

	Signals []Signal `msg:"sg,omitempty"`
}

// A Signal waits for a node to take it.
type Signal struct {
	Name string `msg:"n"`
	Data Value  `msg:"d"`
}

// A Frame is a block of steps: one for each node of a scope, or one for each item.
type Frame struct {
	Base    int `msg:"b"`
	Open    int `msg:"o,omitempty"`
	Faulted int `msg:"f,omitempty"`
	// Listed frames hold Total items, of which Next have been started.
	Listed bool `msg:"l,omitempty"`
	Total  int  `msg:"t,omitempty"`
	Next   int  `msg:"n,omitempty"`
	// Dropped counts the steps that were given up.
	Dropped int `msg:"d,omitempty"`
}

// Done counts the items that have ended, and need no operator.
func (f *Frame) Done() int { return f.Next - f.Open - f.Faulted }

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

// Shown leaves out the note's data, which only its run can read.
func (n *Note) Shown() wire.HistoryEvent {
	return wire.HistoryEvent{Time: Time(n.Time), Type: n.Type, Node: n.Node, Item: n.Item, Actor: n.Actor, Detail: n.Detail}
}

//msgp:tuple Place

// A Place names a step, with its ticket or attempt.
type Place struct {
	Run  string
	Step int
	N    int
}

// A Blob is a value too large to rewrite with its page.
type Blob struct {
	Data []byte `msg:"d"`
	// Decoded and Stored cache Data for expressions.
	Decoded any               `msg:"-"`
	Stored  *jsonvalue.Stored `msg:"-"`
	// Reader is the one that made Decoded. A migration can give the run another.
	Reader jsonvalue.Reader `msg:"-"`
}

// A Chunk is one message of the archive.
type Chunk struct {
	Format int      `msg:"format"`
	Runs   []Packed `msg:"runs"`
}

// Packed is one run, or a piece of it.
type Packed struct {
	ID      string `msg:"id"`
	Header  []byte `msg:"h"`
	Records []Raw  `msg:"p,omitempty"`
}

// Raw is a page, blob or note, as it was stored.
type Raw struct {
	Key  string `msg:"k"`
	Data []byte `msg:"d"`
}
