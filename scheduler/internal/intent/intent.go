// Package intent lists all that a run can ask of its partition. A run changes only itself; the core carries
// out its intents, in order, before anything else happens. Those with an answer are the last of their step.
package intent

import (
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/stats"
	"github.com/braidflow/braid/scheduler/internal/timer"
)

// An Intent is one of the types below.
type Intent any

// What concerns the run as a whole.
type (
	// Advance asks for the run's ready steps to be begun before the entry ends.
	Advance struct{}
	// Relist says that the run's status has changed. From is empty for a new run.
	Relist struct{ From, To wire.Status }
	// End says that the run has ended, at a time.
	End struct {
		Status wire.Status
		At     int64
	}
	// TakeSlot asks for a slot in the run's concurrency group. The answer is Proceed or Queue.
	TakeSlot struct{}
	// LeaveSlot gives up the slot, or the place in the line for one.
	LeaveSlot struct{}
	// CountDead changes the number of dead letters.
	CountDead struct{ By int }
	// SetTimer moves one of the run's timers. A time of 0 is none.
	SetTimer struct {
		Kind     timer.Kind
		Step     int
		From, To int64
	}
)

// What concerns tasks. All but Revoke are asked for by pointer, which holds until the batch ends.
type (
	// Enqueue puts a step into a queue. The answer is Enqueued.
	Enqueue struct {
		Step int
		Queue
	}
	// Dequeue says that a step has left a queue.
	Dequeue struct{ Queue }
	// Revoke tells a worker that its lease is gone.
	Revoke struct {
		Step, Attempt int
		Worker        string
	}
	// Measure reports on an attempt that has ended.
	Measure struct{ stats.Sample }
)

// A Queue is the tasks that the same workers take with the same urgency.
type Queue struct {
	Type, Ref string
	Priority  protocol.Priority
}

// What the runs of a flow share.
type (
	// ReadCache asks for an earlier run's output. The answer is CacheHit or CacheMiss.
	ReadCache struct {
		Step int
		Key  string
	}
	// WriteCache keeps an output for a time.
	WriteCache struct {
		Key    string
		Output []byte
		For    time.Duration
	}
	// DropCache forgets an output whose work was undone.
	DropCache struct{ Key string }
	// TakeRate asks whether a step's rate lets it start. The answer is Perform or Park.
	TakeRate struct{ Step int }
	// Listen asks for the event that meets a step in a place, whether it has come or is yet to.
	Listen struct {
		Step  int
		Place string
	}
)

// What leaves the partition.
type (
	// StartChild asks for the id of a new run. The answer is StartChild, unless the step is held back.
	StartChild struct{ Step int }
	// CountCall changes the number of open steps that call a child in the run's tree.
	CountCall struct {
		By int
		// Level is where a call that has ended had its place, if it had one.
		Level string
	}
	// TooDeep says that a child was refused for its depth.
	TooDeep struct{}
	// Send gives a message to a parent or a child.
	Send struct {
		To      string
		Message *protocol.Message
	}
	// Announce publishes a lifecycle event.
	Announce struct{ Event *wire.Lifecycle }
	// Emit publishes an event. Its id makes a repeat harmless.
	Emit struct {
		Name, ID string
		Data     []byte
	}
	// Answer gives the verdict on an earlier entry, for its repeat to find.
	Answer struct {
		Entry, Request string
		Refusal        *wire.Error
	}
)
