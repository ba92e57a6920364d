package scheduler

import (
	"time"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/outbox"
	"github.com/braidflow/braid/scheduler/internal/queue"
	"github.com/braidflow/braid/scheduler/internal/route"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/stats"
	"github.com/braidflow/braid/scheduler/internal/view"
)

// The shapes in which the core reads and writes its store.
type (
	// Changes are what one batch writes.
	Changes = state.Changes
	// A Pair is a record under its key.
	Pair = state.Pair
	// A Range selects keys of the ordered index.
	Range = state.Range
)

// LostRecord returns what a store answers for a record whose bytes it has lost. It reads as damaged, by that cause.
func LostRecord(cause error) []byte { return state.Lost(cause) }

// What the core gives its owner to act on.
type (
	// A Row is the effects of one entry, and the runs that it finished.
	Row = outbox.Row
	// An Effect is a message to publish.
	Effect = outbox.Effect
	// Finished names a run as it ended.
	Finished = outbox.Finished
	// An Announcement tells workers that tasks wait for a claim.
	Announcement = queue.Announcement
	// A Feed is what a partition wants from one stream of events.
	Feed = route.Feed
	// A Sample is one measurement for metrics and logs.
	Sample = stats.Sample
	// A SampleKind says what a Sample measures.
	SampleKind = stats.Kind
)

// The kinds of Effect.
const (
	LifecycleEffect = outbox.Lifecycle
	EventEffect     = outbox.Event
	MailEffect      = outbox.Mail
)

// The kinds of Sample.
const (
	AttemptSample = stats.Attempt
	RunSample     = stats.Run
	RefusalSample = stats.Refusal
)

// Served reports whether any worker takes the tasks of a type and ref.
type Served = view.Served

// Logged is an entry with its place in the log.
type Logged struct {
	Seq   uint64
	Time  time.Time
	Entry *protocol.Entry
}

// An Outcome is the result of a batch. Commit Changes first; only then act on the rest.
type Outcome struct {
	Changes Changes
	// Replies answer the entries that were applied, in order. A nil one needs no answer.
	Replies []*protocol.Reply
	// Rows are the additions to the outbox.
	Rows []*Row
	// Ready are the queues that grew and still hold tasks.
	Ready []Announcement
	// Revoked has, by worker, the tokens of the leases that were taken away.
	Revoked map[string][]string
	// Ended are the ids of the runs that ended.
	Ended   []string
	Samples []Sample
	// Damage is what has been found in the store since the last batch, and got round.
	Damage []error
}
