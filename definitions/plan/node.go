package plan

import "time"

// A Kind says what the scheduler does when a node is activated.
type Kind string

// The kinds of node that any form can have.
const (
	// Task hands Ref and With to an executor of the node's Type.
	Task Kind = "task"
	// Set completes at once with With. Gateways and plain events are Set nodes with no With.
	Set Kind = "set"
	// Sleep waits for With's "for" or "until".
	Sleep Kind = "sleep"
	// Wait waits for a signal or an event.
	Wait Kind = "wait"
	// Child runs the flow named by Ref, with With as its input.
	Child Kind = "child"
	// Human waits for a person. With holds assignee, users, groups, due, remind, escalate, data, name and description.
	Human Kind = "human"
	// Decide completes at once with the result of its Table.
	Decide Kind = "decide"
	// Emit publishes With as the event named by Ref.
	Emit Kind = "emit"
)

// State, in a state machine, waits for a trigger of one of its outgoing edges.
const State Kind = "state"

// The kinds of node in BPMN.
const (
	// Scope activates its Starts, and completes when nothing inside it is left. With gives its
	// own variables, which hide those outside it, and which Result sees as the "output".
	Scope Kind = "scope"
	// Race does nothing until one of its Boundaries completes, which completes it too.
	Race Kind = "race"
	// Throw fails with the error Code. With a Signal, it gives that and With to the nodes of its
	// run that wait for it, and publishes them as the event named by Ref, if there is one.
	Throw Kind = "throw"
	// Catch is a boundary that completes when its host fails with Code, or with any code if it has none.
	Catch Kind = "catch"
	// Terminate cancels all else in its scope, or with TerminateAll, in its run and the BPMN runs that called it.
	// With a Target, it ends every item of that Scope around it.
	Terminate Kind = "terminate"
	// Undo compensates what has completed in its scope, or only Target.
	Undo Kind = "undo"
)

// A Join says when a node's predecessors activate it.
type Join string

// The joins of a DAG, which count each predecessor once and let skips travel down the edges.
const (
	JoinAll    Join = "all"
	JoinAny    Join = "any"
	JoinAlways Join = "always"
)

// The joins of the forms that move tokens.
const (
	// JoinEach activates the node anew for every token.
	JoinEach Join = "each"
	// JoinParallel takes one token from every incoming edge.
	JoinParallel Join = "parallel"
	// JoinInclusive takes the tokens that have come, once no other can still come.
	JoinInclusive Join = "inclusive"
)

// A Node is one vertex of a flow. In JSON, a *Node is its number.
type Node struct {
	// Number is the node's place in Flow.Nodes. Stored runs refer to it.
	Number      int    `json:"number"`
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	// Line is where the node begins in its file.
	Line int  `json:"line,omitempty"`
	Kind Kind `json:"kind"`
	// Type is the executor type of a Task, and a label for any other kind.
	Type string `json:"type"`
	Ref  *Expr  `json:"ref,omitempty"`
	With *Expr  `json:"with,omitempty"`

	Out  []*Edge `json:"out,omitempty"`
	Join Join    `json:"join"`
	// Exclusive sends a token down only the first edge whose condition holds.
	Exclusive bool  `json:"exclusive,omitempty"`
	When      *Expr `json:"when,omitempty"`

	Retry        Retry         `json:"retry"`
	Timeout      time.Duration `json:"timeout,omitempty"`
	QueueTimeout time.Duration `json:"queue_timeout,omitempty"`
	// ContinueOnError lets the run go on past the node's failure. ErrorAsOutput does too, and makes the error the output.
	ContinueOnError bool     `json:"continue_on_error,omitempty"`
	ErrorAsOutput   bool     `json:"error_as_output,omitempty"`
	Foreach         *Foreach `json:"foreach,omitempty"`
	Repeat          *Repeat  `json:"repeat,omitempty"`
	Rate            *Rate    `json:"rate,omitempty"`
	Cache           *Cache   `json:"cache,omitempty"`
	// Compensate undoes this node; Undoes points back.
	Compensate *Node `json:"compensate,omitempty"`
	Undoes     *Node `json:"undoes,omitempty"`
	// Result, in a flow with variables, turns the node's "output" into the variables to set.
	Result *Expr `json:"result,omitempty"`
	// ErrorCode gives the business error that the "output" stands for, or null. Result is taken in first.
	ErrorCode *Expr `json:"error_code,omitempty"`

	// Parent is the Scope that holds the node; Starts are a Scope's first nodes.
	Parent *Node   `json:"parent,omitempty"`
	Starts []*Node `json:"starts,omitempty"`
	// Boundaries are active while this node is. Host points back.
	Boundaries []*Node `json:"boundaries,omitempty"`
	Host       *Node   `json:"host,omitempty"`
	// An EventStart is active while anything else in its scope is, and leads to a Scope that is OnEvent.
	EventStart bool `json:"event_start,omitempty"`
	OnEvent    bool `json:"on_event,omitempty"`
	// Interrupts makes a boundary cancel its host, and an event start the rest of its scope.
	Interrupts bool `json:"interrupts,omitempty"`
	// Rearms says whether one that does not interrupt listens again. It sees "fired", a count.
	Rearms *Expr `json:"rearms,omitempty"`

	Listen *Listen `json:"listen,omitempty"`
	// Fields are a Human's form. With Prefilled, one that is left out keeps the value of its variable.
	Fields    []Field `json:"fields,omitempty"`
	Prefilled bool    `json:"prefilled,omitempty"`
	Table     *Table  `json:"table,omitempty"`
	// Relays passes on to a Child the signals and firings that its caller has no node for.
	Relays       bool   `json:"relays,omitempty"`
	Code         string `json:"code,omitempty"`
	Signal       string `json:"signal,omitempty"`
	Target       *Node  `json:"target,omitempty"`
	TerminateAll bool   `json:"terminate_all,omitempty"`
	// Enters names the state that a run is in from when this node is activated.
	Enters string `json:"enters,omitempty"`
	// NamesTrigger lets the node's output name the next trigger.
	NamesTrigger bool `json:"names_trigger,omitempty"`

	// Link derives the rest.

	In []*Edge `json:"-"`
	// Members are the nodes in this Scope; EventStarts, those of them that are event starts.
	Members, EventStarts []*Node `json:"-"`
	// Place is the node's index among its scope's Members.
	Place int `json:"-"`
	// Loop is the last node of the innermost repeat that holds this one.
	Loop *Node `json:"-"`
	// KeyID is ID, escaped for use in a header.
	KeyID string `json:"-"`
}

// An Edge leads from one node to another.
type Edge struct {
	From *Node `json:"-"`
	To   *Node `json:"to"`
	// Position is the edge's index in To.In.
	Position int    `json:"position"`
	Name     string `json:"name,omitempty"`
	When     *Expr  `json:"when,omitempty"`
	// Default edges are taken only when no other is.
	Default bool `json:"default,omitempty"`
	// Trigger makes the edge a transition out of a State. Guard must then return true;
	// GuardText names When or Guard in a refusal.
	Trigger   string `json:"trigger,omitempty"`
	Guard     *Node  `json:"guard,omitempty"`
	GuardText string `json:"guard_text,omitempty"`

	// Upstream holds the nodes whose token can reach this edge of an inclusive join.
	// Feeding also holds those that can send it one through a boundary, and keep their own.
	Upstream, Feeding NodeSet `json:"-"`
}

// Retry is a node's policy for failed attempts.
type Retry struct {
	// Attempts counts the first try.
	Attempts int           `json:"attempts"`
	Delay    time.Duration `json:"delay"`
	MaxDelay time.Duration `json:"max_delay"`
	Backoff  float64       `json:"backoff"`
}

// Foreach activates a node once for each element of Items.
type Foreach struct {
	Items *Expr `json:"items"`
	// Parallel limits the open items. With Ordered, an item that has failed counts as open.
	Parallel int  `json:"parallel"`
	Ordered  bool `json:"ordered,omitempty"`
	// Until is checked after each item, and ends the rest when it holds. It sees "items":
	// an object of total, done and active.
	Until *Expr `json:"until,omitempty"`
	// Element and Counter name the variables that hold the item and its index, in a flow with variables.
	Element string `json:"element,omitempty"`
	Counter string `json:"counter,omitempty"`
}

// MaxItems limits the elements of a foreach.
const MaxItems = 250_000

// Repeat goes back to From while a condition holds.
type Repeat struct {
	From  *Node `json:"from"`
	While *Expr `json:"while"`
	Max   int   `json:"max"`
	// Body holds the nodes that each pass activates anew.
	Body []*Node `json:"-"`
}

// Rate limits a node's starts for each key, across a flow's runs.
type Rate struct {
	Key   *Expr         `json:"key,omitempty"`
	Limit int           `json:"limit"`
	Per   time.Duration `json:"per"`
}

// Cache reuses a node's output. With no Key, the evaluated ref and parameters are the key.
type Cache struct {
	Key *Expr         `json:"key,omitempty"`
	For time.Duration `json:"for"`
}

// Listen is what a Wait node waits for: whichever of Signal and Event comes first.
type Listen struct {
	Signal string `json:"signal,omitempty"`
	// ByID makes the node's id a second name for its signal.
	ByID     bool     `json:"by_id,omitempty"`
	Delivery Delivery `json:"delivery"`
	Event    string   `json:"event,omitempty"`
	// Fields are dotted paths into the event's data, sorted; Values are what they must equal.
	Fields []string `json:"fields,omitempty"`
	Values []*Expr  `json:"values,omitempty"`
	// Lookback is how long an event is kept for a wait that has not been reached.
	Lookback time.Duration `json:"lookback,omitempty"`
}

// A Delivery says which of the steps that wait for a signal get it.
type Delivery string

// The deliveries.
const (
	// ToEachNode is the first waiting step of each node.
	ToEachNode Delivery = "each_node"
	// ToOne is only the step that has waited longest, as for a BPMN message.
	ToOne Delivery = "one"
	// ToAll is every waiting step, as for a BPMN signal.
	ToAll Delivery = "all"
)

// A Table is the rules of a Decide node.
type Table struct {
	// Hit is "first", "unique" or "collect".
	Hit   string `json:"hit"`
	Rules []Rule `json:"rules"`
}

// A Rule gives Then if When holds, or if there is no When.
type Rule struct {
	When *Expr `json:"when,omitempty"`
	Then *Expr `json:"then"`
}
