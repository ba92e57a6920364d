package protocol

import (
	"time"

	"github.com/braidflow/braid/runtime/wire"
)

// A Query reads from one partition. It holds one of the questions below.
type Query struct {
	Run     *RunQuery          `json:"run,omitempty"`
	History *wire.HistoryQuery `json:"history,omitempty"`
	// Explain is a run's id.
	Explain string `json:"explain,omitempty"`
	// Migration is one to check without doing it.
	Migration *wire.Command       `json:"plan,omitempty"`
	Runs      *wire.RunFilter     `json:"runs,omitempty"`
	Flows     bool                `json:"flows,omitempty"`
	Flow      *FlowQuery          `json:"flow,omitempty"`
	Draft     string              `json:"draft,omitempty"`
	Inbox     *wire.InboxFilter   `json:"inbox,omitempty"`
	Dead      *wire.DeadFilter    `json:"dead,omitempty"`
	Refusals  *wire.RefusalFilter `json:"refusals,omitempty"`
	// Stats asks for the queues, and for this many minutes of activity.
	Stats *int `json:"stats,omitempty"`
	// Backlog asks whether a claim would find tasks.
	Backlog *Claim `json:"backlog,omitempty"`
	// Pin is a key, and asks for its latest pin.
	Pin string `json:"pin,omitempty"`
	// Task is a token, and asks for its task.
	Task string `json:"task,omitempty"`
	// Streams is a flow's id, and asks from which streams of the user's it has yet to get events.
	Streams string `json:"streams,omitempty"`
	// Routed asks how far the partition has applied Braid's own event stream.
	Routed bool `json:"routed,omitempty"`
	// Cursors asks how far it has got in each stream that it takes events from.
	Cursors bool `json:"cursors,omitempty"`
}

// An Answer holds what a Query asked for.
type Answer struct {
	Error       *wire.Error         `json:"error,omitempty"`
	Run         *wire.Run           `json:"run,omitempty"`
	History     *wire.History       `json:"history,omitempty"`
	Explanation *wire.Explanation   `json:"explanation,omitempty"`
	Migration   *wire.MigrationPlan `json:"plan,omitempty"`
	Runs        []wire.Run          `json:"runs,omitempty"`
	Flows       []wire.Flow         `json:"flows,omitempty"`
	Source      *wire.Source        `json:"source,omitempty"`
	Draft       *wire.Draft         `json:"draft,omitempty"`
	Items       []wire.Item         `json:"items,omitempty"`
	Dead        []wire.DeadLetter   `json:"dead,omitempty"`
	Refusals    []wire.Refusal      `json:"refusals,omitempty"`
	Stats       *wire.Stats         `json:"stats,omitempty"`
	// Plan is the encoded plan of Source.
	Plan    []byte     `json:"flow_plan,omitempty"`
	Task    *wire.Task `json:"task,omitempty"`
	Streams []string   `json:"streams,omitempty"`
	// Backlog is the highest priority among the tasks that wait, if any do.
	Backlog *Priority `json:"backlog,omitempty"`
	Pin     *Pin      `json:"pin,omitempty"`
	// Routed is left out by a partition that takes no events.
	Routed *uint64 `json:"routed,omitempty"`
	// Seen is like Routed, but also counts the events that no flow wanted, which are logged only now and then.
	Seen *uint64 `json:"seen,omitempty"`
	// Cursors holds, by the name of a stream, a sequence through which no event remains to be routed.
	Cursors map[string]uint64 `json:"cursors,omitempty"`
}

// RunQuery reads one run.
type RunQuery struct {
	ID string `json:"id"`
	// Brief leaves out the input and the nodes.
	Brief bool `json:"brief,omitempty"`
	// Watch is an inbox that is told if the run ends within WatchPeriod.
	Watch string `json:"watch,omitempty"`
}

// WatchPeriod is how long an owner remembers a watcher. Watchers ask again sooner.
const WatchPeriod = 10 * time.Second

// FlowQuery reads a version's source. Version 0 is the live one.
type FlowQuery struct {
	Flow    string `json:"flow"`
	Version int    `json:"version,omitempty"`
	// Plan asks for the plan too.
	Plan bool `json:"plan,omitempty"`
}
