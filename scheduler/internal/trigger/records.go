package trigger

import "github.com/braidflow/braid/scheduler/internal/refusal"

//go:generate go tool msgp -io=false -tests=false -unexported

// A timetable is the next time of each trigger of a flow's live version, which has been so since a time.
type timetable struct {
	Since int64   `msg:"since"`
	Next  []int64 `msg:"crons"`
}

// A gather collects the events of one key for a debounce or an all trigger.
type gather struct {
	Flow string `msg:"flow"`
	// Taken and Count number the events that went into runs, and that have come.
	Taken int `msg:"taken"`
	Count int `msg:"count"`
	// Names are the events that an all trigger has seen.
	Names []string `msg:"names,omitempty"`
	First int64    `msg:"first"`
	Due   int64    `msg:"due"`
	// Running joins the ids of the open runs that the next one waits for.
	Running string `msg:"run,omitempty"`
}

// A gathered event waits for its run.
type gathered struct {
	Name  string `msg:"n"`
	Data  []byte `msg:"d"`
	Input []byte `msg:"i,omitempty"`
	Alias string `msg:"m,omitempty"`
	Key   string `msg:"k,omitempty"`
	Trace string `msg:"tr,omitempty"`
	Chain string `msg:"ch,omitempty"`
	// Arrival lets the event be refused by itself.
	Arrival *refusal.Arrival `msg:"a,omitempty"`
}
