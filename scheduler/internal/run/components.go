package run

import "github.com/braidflow/braid/scheduler/internal/record"

//go:generate go tool msgp -io=false -tests=false -unexported

var (
	failures = record.NewComponent[Failure]("failure")
	timers   = record.NewComponent[stepTimer]("timer")
	listings = record.NewComponent[listing]("index")
	inputs   = record.NewComponent[prepared]("task")
	items    = record.NewComponent[Item]("item")
	locals   = record.NewComponent[variables]("locals")
	children = record.NewComponent[Child]("child")
	calls    = record.NewComponent[call]("call")
	actors   = record.NewComponent[actor]("actor")
	origins  = record.NewComponent[origin]("origin")
)

// A Failure is what has gone wrong with a step.
type Failure struct {
	Error string    `msg:"err,omitempty"`
	Past  []Attempt `msg:"past,omitempty"`
	// Failed and Lost count against the node's attempts and against the budget of lost leases.
	Failed int `msg:"fail,omitempty"`
	Lost   int `msg:"lost,omitempty"`
}

// An Attempt is one that did not succeed.
type Attempt struct {
	Number   int    `msg:"n"`
	Started  int64  `msg:"s"`
	Ended    int64  `msg:"e"`
	Worker   string `msg:"w,omitempty"`
	With     []byte `msg:"i,omitempty"`
	Error    string `msg:"err"`
	Reported bool   `msg:"r,omitempty"`
	// Lost is set while the attempt's lease could be given back, for a Period.
	Lost   bool   `msg:"l,omitempty"`
	Period int64  `msg:"p,omitempty"`
	Child  string `msg:"c,omitempty"`
	// Ref is empty if it is still the step's.
	Ref string `msg:"ref,omitempty"`
}

type stepTimer struct {
	// Wake ends a sleep or a backoff, and Deadline an attempt. At is the earlier one.
	Wake     int64 `msg:"wake,omitempty"`
	Deadline int64 `msg:"dl,omitempty"`
	At       int64 `msg:"tm,omitempty"`
	// Timeout is the one that set Deadline, where a migration has changed the node's.
	Timeout int64 `msg:"to,omitempty"`
}

type listing struct {
	// Keys are the index keys through which the step is found in its present state.
	Keys []string `msg:"keys,omitempty"`
}

// prepared is what was worked out with a step's parameters.
type prepared struct {
	Secrets []secret `msg:"sec,omitempty"`
	Cache   string   `msg:"cache,omitempty"`
	Rate    string   `msg:"rate,omitempty"`
}

type secret struct {
	Name   string   `msg:"n"`
	Path   []string `msg:"p"`
	Offset int      `msg:"o"`
}

// An Item is what a step in a list is for: an element of a foreach, or the undoing of another step.
type Item struct {
	Element []byte `msg:"el,omitempty"`
	Undoes  int    `msg:"undo,omitempty"`
	// Skips, on the step of a foreach that is done again, are the items that an operator had skipped.
	Skips []skip `msg:"skips,omitempty"`
}

// A skip gives an item its output, if the list still has that element in that place.
type skip struct {
	Item    int    `msg:"i"`
	Element []byte `msg:"e,omitempty"`
	Output  []byte `msg:"o,omitempty"`
}

type variables struct {
	Values []byte `msg:"loc,omitempty"`
}

// A Child is the run that a step has started.
type Child struct {
	ID string `msg:"child,omitempty"`
	// Former is one that will not be resumed.
	Former string `msg:"former,omitempty"`
}

type call struct {
	// Counted is set while the step counts among the open calls of its tree.
	Counted bool `msg:"n,omitempty"`
	// Level is where it has a place for its child.
	Level string `msg:"l,omitempty"`
}

type actor struct {
	Name string `msg:"actor,omitempty"`
}

// An origin is what a step keeps of the node that it began as, after a migration.
type origin struct {
	// Dropped is the id of a node that has no counterpart.
	Dropped string `msg:"name,omitempty"`
	KeyID   string `msg:"kid,omitempty"`
}
