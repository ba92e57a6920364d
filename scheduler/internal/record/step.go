package record

// A State is where a step stands.
type State uint8

// The states. Those from Ready to Active are open; Failed and Interrupted wait for an operator.
const (
	Pending State = iota
	// Ready steps are on the run's agenda.
	Ready
	Queued
	Leased
	Callback
	Backoff
	// Parked steps wait for their rate.
	Parked
	Waiting
	// Active steps have a Frame, and wait for the steps in it.
	Active
	Failed
	// Interrupted steps were stopped when their run failed as a whole.
	Interrupted
	Completed
	// Handled steps failed, and the run went on.
	Handled
	Skipped
	// Bypassed steps were skipped by a person; what follows them runs.
	Bypassed
	Cancelled
)

// Open reports whether the step will end by itself.
func (s State) Open() bool { return s >= Ready && s <= Active }

// Faulted reports whether a retry would open the step again.
func (s State) Faulted() bool { return s == Failed || s == Interrupted }

// Live reports whether the step is open or faulted.
func (s State) Live() bool { return s >= Ready && s <= Interrupted }

// Flags are a step's yes-or-no facts.
type Flags uint16

// The flags.
const (
	// Item steps are elements of a foreach or of a compensation.
	Item Flags = 1 << iota
	// Begun steps have passed their condition.
	Begun
	// Stuck steps are pending behind a failure.
	Stuck
	// Reported is set when a worker ended the latest attempt.
	Reported
	Dead
	Cached
	Undone
	// Fresh steps do not use the cache.
	Fresh
	// Bypass marks a pending step that a person has skipped.
	Bypass
	// Looping steps ended a pass, so their successors have not heard of them.
	Looping
	// Released steps have had their turn in a rate's line.
	Released
	// Migrated steps began their latest attempt under another version.
	Migrated
)

//msgp:ignore Step

// A Step is one activation of a node. Its Page encodes it, apart from Index.
type Step struct {
	Index int
	// Node is the node's index plus one, or RootNode, UndoNode or DroppedNode.
	Node  int
	State State
	Flags Flags
	// Scope is the step in whose frame this one is.
	Scope int
	// Prev is the node's activation before this one.
	Prev int
	// On a node's first step in a frame, Latest is its newest and Live counts the live ones.
	Latest int
	Live   int

	// The predecessor counters: Settled have completed or been skipped, Taken have
	// completed, and Blocked cannot end without an operator.
	Settled int
	Taken   int
	Blocked int

	Attempt int
	// Ticket tells the step's current place in a queue from ones that it has left.
	Ticket  int
	Queued  int64
	Started int64
	Ended   int64
	// Renewed is when the lease began; it lasts for Period.
	Renewed int64
	Period  int64

	Worker string
	Ref    string
	Queue  string
	With   Value
	Output Value
	Frame  *Frame
	Rare   *Rare
}

// What Step.Node holds for steps that have no node in the flow.
const (
	RootNode = -iota
	UndoNode
	DroppedNode
)

// Has reports whether a flag is set.
func (s *Step) Has(flag Flags) bool { return s.Flags&flag != 0 }

var nothingRare Rare

// More returns the rare fields, for reading.
func (s *Step) More() *Rare {
	if s.Rare == nil {
		return &nothingRare
	}
	return s.Rare
}

// Edit returns the rare fields, for writing.
func (s *Step) Edit() *Rare {
	if s.Rare == nil {
		s.Rare = &Rare{}
	}
	return s.Rare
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

// Rare holds the fields that most steps leave empty.
type Rare struct {
	Error   string    `msg:"err,omitempty"`
	Secrets []Secret  `msg:"sec,omitempty"`
	Past    []Attempt `msg:"past,omitempty"`
	// Failures and Lost count against the node's attempts and against the budget of lost leases.
	Failures int `msg:"fail,omitempty"`
	Lost     int `msg:"lost,omitempty"`
	// Wake ends a sleep or a backoff, and Deadline an attempt. Timer is the earlier one.
	Wake     int64 `msg:"wake,omitempty"`
	Deadline int64 `msg:"dl,omitempty"`
	Timer    int64 `msg:"tm,omitempty"`
	// Keys are the index keys through which the step is found in its current state.
	Keys []string `msg:"keys,omitempty"`

	Element Value `msg:"el,omitempty"`
	// Skips are the items that an operator skipped before the foreach was done again.
	Skips []Skip `msg:"skips,omitempty"`
	// Locals are a scope's own variables.
	Locals Value `msg:"loc,omitempty"`
	// On the last node of a repeat, and on one inside it that can be undone,
	// Pass counts the passes before this one, and Previous is the step that ended them.
	Previous int `msg:"prev,omitempty"`
	Pass     int `msg:"pass,omitempty"`
	Undoes   int `msg:"undo,omitempty"`
	// Boundaries are the steps attached to this one; Host points back.
	Boundaries []int `msg:"bd,omitempty"`
	Host       int   `msg:"host,omitempty"`
	Fired      int   `msg:"fired,omitempty"`
	// Tokens counts, by incoming edge, the tokens that wait at a gateway.
	Tokens []int `msg:"tok,omitempty"`

	Child string `msg:"child,omitempty"`
	// FormerChild is a child that will not be resumed.
	FormerChild string `msg:"former,omitempty"`
	// Heard is the key of the event that a wait took.
	Heard string `msg:"heard,omitempty"`
	Cache string `msg:"cache,omitempty"`
	Rate  string `msg:"rate,omitempty"`
	Human *Human `msg:"human,omitempty"`
	Actor string `msg:"actor,omitempty"`
	// Name is the id of a node that a migration dropped.
	Name string `msg:"name,omitempty"`
	// KeyID and Timeout are those of the node that the step had begun as, where a migration has changed them.
	KeyID   string `msg:"kid,omitempty"`
	Timeout int64  `msg:"to,omitempty"`
}

// A Skip gives an item its output, if the list still has that element in that place.
type Skip struct {
	Item    int   `msg:"i"`
	Element Value `msg:"e,omitempty"`
	Output  Value `msg:"o,omitempty"`
}

// An Attempt is one that did not succeed.
type Attempt struct {
	Number   int    `msg:"n"`
	Started  int64  `msg:"s"`
	Ended    int64  `msg:"e"`
	Worker   string `msg:"w,omitempty"`
	With     Value  `msg:"i,omitempty"`
	Error    string `msg:"err"`
	Reported bool   `msg:"r,omitempty"`
	Lost     bool   `msg:"l,omitempty"`
	Child    string `msg:"c,omitempty"`
	// Ref is empty if it is still the step's.
	Ref string `msg:"ref,omitempty"`
}

// A Secret is the place of a reference in a task.
type Secret struct {
	Name   string   `msg:"n"`
	Path   []string `msg:"p"`
	Offset int      `msg:"o"`
}

// Candidates say who may do a human task.
type Candidates struct {
	Assignee string   `msg:"a,omitempty"`
	Users    []string `msg:"u,omitempty"`
	Groups   []string `msg:"g,omitempty"`
}

// Human is the state of a human task.
type Human struct {
	Who      Candidates  `msg:"who"`
	Escalate *Candidates `msg:"esc,omitempty"`
	Data     Value       `msg:"d,omitempty"`
	Due      int64       `msg:"due,omitempty"`
	Remind   int64       `msg:"rem,omitempty"`
	Overdue  bool        `msg:"late,omitempty"`
	// Name and Description replace the node's, where those hold expressions.
	Name        string `msg:"name,omitempty"`
	Description string `msg:"text,omitempty"`
}
