package definitions

import (
	"time"

	"github.com/braidflow/braid/definitions/expression"
)

// A Kind says what the scheduler does when a node is activated.
type Kind uint8

// The kinds of node.
const (
	// Task hands Ref and With to an executor of the node's Type.
	Task Kind = iota
	// Set completes at once with With. Gateways and plain events are Set nodes with no With.
	Set
	// Sleep waits for With's "for" or "until".
	Sleep
	// Wait waits for a signal or an event.
	Wait
	// Child runs the flow named by Ref, with With as its input.
	Child
	// Human waits for a person. With holds assignee, users, groups, due, remind, escalate, data, name and description.
	Human
	// Decide completes at once with the result of its Table.
	Decide
	// Scope activates its Starts, and completes when nothing inside it is left. With gives its
	// own variables, which hide those outside it, and which Result sees as the "output".
	Scope
	// Race does nothing until one of its Boundaries completes, which completes it too.
	Race
	// State waits for a trigger of one of its outgoing edges.
	State
	// Throw fails with the error Code. With a Signal, it gives that and With to the nodes of its
	// run that wait for it, and publishes them as the event named by Ref, if there is one.
	Throw
	// Catch is a boundary that completes when its host fails with Code, or with any code if it has none.
	Catch
	// Terminate cancels all else in its scope, or with TerminateAll, in its run and the BPMN runs that called it.
	// With a Target, it ends every item of that Scope around it.
	Terminate
	// Undo compensates what has completed in its scope, or only Target.
	Undo
	// Emit publishes With as the event named by Ref.
	Emit
)

// A Join says when the tokens that reach a node activate it.
type Join uint8

// The joins. The first three count each predecessor once and let skips travel down the edges.
const (
	JoinAll Join = iota
	JoinAny
	JoinAlways
	// JoinEach activates the node anew for every token.
	JoinEach
	// JoinParallel takes one token from every incoming edge.
	JoinParallel
	// JoinInclusive takes the tokens that have come, once no other can still come.
	JoinInclusive
)

// Counted reports whether the join belongs to a DAG.
func (j Join) Counted() bool { return j <= JoinAlways }

// A Node is one vertex of a flow.
type Node struct {
	// Index is the node's place in Flow.Nodes. Stored runs refer to it, so a compiler
	// must number the nodes of a file the same way in every release.
	Index                 int
	ID, Name, Description string
	// Line is where the node begins in its file.
	Line int
	Kind Kind
	// Type is the executor type of a Task, and a label for any other kind.
	Type      string
	Ref, With expression.Expr

	In, Out []*Edge
	Join    Join
	// Exclusive sends a token down only the first edge whose condition holds.
	Exclusive bool
	When      expression.Expr

	Retry                 Retry
	Timeout, QueueTimeout time.Duration
	ContinueOnError       bool
	Foreach               *Foreach
	Repeat                *Repeat
	Rate                  *Rate
	Cache                 *Cache
	// Compensate undoes this node; Undoes points back.
	Compensate, Undoes *Node
	// Classify gives the code of the business error that an output stands for, if it does. Result is taken in first.
	Classify func(output any) string
	// Result, in a flow with variables, turns the node's "output" into the variables to set.
	Result expression.Expr

	// Parent is the Scope that holds the node; Starts are a Scope's first nodes.
	Parent *Node
	Starts []*Node
	// Boundaries are active while this node is. Host points back.
	Boundaries []*Node
	Host       *Node
	// A Standby is active while anything else in its scope is, and leads to a Scope that is OnEvent.
	// Standbys are those in this Scope.
	Standby, OnEvent bool
	Standbys         []*Node
	// Interrupts makes a boundary cancel its host, and a standby the rest of its scope.
	Interrupts bool
	// Rearms says whether one that does not interrupt listens again. It sees "fired", a count.
	Rearms expression.Expr

	Listen       *Listen
	Form         Fields
	Table        *Table
	Code, Signal string
	Target       *Node
	TerminateAll bool

	// Enters names the state that a run is in from when this node is activated.
	Enters string
	// Steers lets the node's output name the next trigger.
	Steers bool

	// Loop is the last node of the innermost repeat that holds this one.
	Loop *Node
	// Place is the node's index among its scope's Members.
	Place   int
	Members []*Node
	// KeyID is ID, escaped for use in a header.
	KeyID string
}

// An Edge carries tokens from one node to another.
type Edge struct {
	From, To *Node
	// Slot is the edge's place in To.In.
	Slot int
	Name string
	When expression.Expr
	// Default edges are taken only when no other is.
	Default bool
	// Trigger makes the edge a transition out of a State. Guard must then return true;
	// GuardText names When or Guard in a refusal.
	Trigger   string
	Guard     *Node
	GuardText string
	// Upstream marks, by index, the nodes whose token can reach this edge of an inclusive join.
	// Feeding also marks those that can send it one through a boundary, and keep their own.
	Upstream, Feeding []bool
}

// Retry is a node's policy for failed attempts.
type Retry struct {
	// Attempts counts the first try.
	Attempts        int
	Delay, MaxDelay time.Duration
	Backoff         float64
}

// DefaultRetry applies to tasks. Other kinds of node are tried once unless they say otherwise.
var DefaultRetry = Retry{Attempts: 3, Delay: time.Second, Backoff: 2, MaxDelay: 5 * time.Minute}

// Foreach activates a node once for each element of Items.
type Foreach struct {
	Items expression.Expr
	// Parallel limits the open items; 0 is DefaultParallel.
	Parallel int
	// Until is checked after each item, and ends the rest when it holds. It sees "items":
	// an object of total, done and active.
	Until expression.Expr
	// Element and Counter name the variables that hold the item and its index, in a flow with variables.
	Element, Counter string
}

// Limits of a foreach.
const (
	DefaultParallel = 10_000
	MaxItems        = 250_000
)

// Repeat goes back to From while a condition holds.
type Repeat struct {
	From  *Node
	While expression.Expr
	Max   int
	// Body holds the nodes that each pass activates anew.
	Body []*Node
}

// Rate limits a node's starts for each key, across a flow's runs.
type Rate struct {
	Key   expression.Expr
	Limit int
	Per   time.Duration
}

// Cache reuses a node's output. With no Key, the evaluated ref and parameters are the key.
type Cache struct {
	Key expression.Expr
	For time.Duration
}

// Listen is what a Wait node waits for: whichever of Signal and Event comes first.
type Listen struct {
	Signal string
	// Broadcast gives a signal to every waiting activation of the node, and not only the oldest.
	Broadcast bool
	Event     string
	// Fields are dotted paths into the event's data, sorted; Values are what they must equal.
	Fields   []string
	Values   expression.Array
	Lookback time.Duration
}

// DefaultLookback is how long an event is kept for a wait that has not been reached.
const DefaultLookback = time.Hour
