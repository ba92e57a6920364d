package protocol

import (
	"time"

	"github.com/braidflow/braid/runtime/wire"
)

// An Entry is one message of a partition's log. It holds one request.
type Entry struct {
	// Exchange comes first, so that Unmarshal knows one by its beginning.
	Exchange *Exchange `json:"exchange,omitempty"`

	// ID makes the entry idempotent: a repeat changes nothing and gets the first answer.
	ID string `json:"id,omitempty"`
	// N lets a worker use one ID for a series of exchanges. It rises by one each time.
	N uint64 `json:"n,omitempty"`
	// Reply is the inbox that gets the Reply once the entry is committed.
	Reply string      `json:"reply,omitempty"`
	Actor *wire.Actor `json:"actor,omitempty"`

	Starts  []Start          `json:"starts,omitempty"`
	Command *Command         `json:"command,omitempty"`
	Deploy  *Deploy          `json:"deploy,omitempty"`
	Switch  *Switch          `json:"switch,omitempty"`
	Draft   *wire.Draft      `json:"draft,omitempty"`
	Redrive *wire.DeadFilter `json:"redrive,omitempty"`
	Offer   *Offer           `json:"offer,omitempty"`

	// The rest are written by schedulers only.

	Own      *Own      `json:"own,omitempty"`
	Events   *Events   `json:"events,omitempty"`
	Mail     *Mail     `json:"mail,omitempty"`
	Archived *Archived `json:"archived,omitempty"`
	// Tick fires the timers that are due at the entry's time.
	Tick bool `json:"tick,omitempty"`
	// Horizon, with Tick, is a time in microseconds before which every stored event is in the log. With 0, all are.
	Horizon int64 `json:"horizon,omitempty"`
	// Published says that JetStream holds the outbox through this row, and the archive its runs.
	Published uint64 `json:"published,omitempty"`
	// Sent is the same for a row whose finished runs may not be archived yet.
	Sent uint64 `json:"sent,omitempty"`
	// Expire drops the finished runs and refused events from before this time.
	Expire time.Time `json:"expire,omitzero"`
}

// Start asks for a run.
type Start struct {
	// Run is the new run's id, from NewRunID.
	Run     string    `json:"run"`
	Flow    string    `json:"flow"`
	Version int       `json:"version,omitempty"`
	Input   wire.JSON `json:"input,omitempty"`
	// Key is the business key: a flow starts once for each.
	Key            string      `json:"key,omitempty"`
	IdempotencyKey string      `json:"idempotency_key,omitempty"`
	Trace          string      `json:"traceparent,omitempty"`
	Actor          *wire.Actor `json:"actor,omitempty"`
	// Watch is an inbox that is told when the run ends.
	Watch string `json:"watch,omitempty"`
}

// Deploy adds a version of a flow, unless the content is that of the live one.
type Deploy struct {
	Flow   string `json:"flow"`
	Source []byte `json:"source"`
	// Plan is what Source compiled to, encoded. Only it decides how the flow runs.
	Plan []byte `json:"plan,omitempty"`
	// From holds the last sequence of each event stream; the version sees what comes after.
	// The empty name is Braid's own event stream. Earlier versions get no more from a stream that is left out.
	From map[string]uint64 `json:"from,omitempty"`
	// Base, if set, refuses the deploy unless this version is live (0: none is).
	Base *int `json:"base,omitempty"`
	// Trial stores the version without making it live.
	Trial bool `json:"trial,omitempty"`
}

// Switch makes a stored version live, or turns a flow off or on.
type Switch struct {
	Flow     string            `json:"flow"`
	Version  int               `json:"version,omitempty"`
	Disabled *bool             `json:"disabled,omitempty"`
	From     map[string]uint64 `json:"from,omitempty"`
}

// An Offer gives refused events to their flow again: those with the IDs, or with none, all. It begins after the Cursor.
type Offer struct {
	Flow   string   `json:"flow"`
	IDs    []string `json:"ids,omitempty"`
	Cursor string   `json:"cursor,omitempty"`
}

// Own takes a partition. Its sequence in the log is the new owner's epoch.
type Own struct {
	Owner string `json:"owner"`
	// Rules is the version of the scheduling rules that apply from here.
	Rules int `json:"core"`
	// Seed becomes the key of task tokens if the partition has none.
	Seed []byte `json:"seed"`
	Settings
}

// Events carries events from a stream into a partition, in order.
type Events struct {
	// Epoch names the set of patterns that the router used. Any but the latest is ignored.
	Epoch  uint64 `json:"epoch"`
	Stream string `json:"stream,omitempty"`
	// Through is the last sequence that the router has looked at.
	Through uint64 `json:"through"`
	// Stored is when the stream stored that message. It tells a stream that was made anew from the old one.
	Stored time.Time `json:"stored,omitzero"`
	// Rewind says that the stream's sequences have gone back, and that all after Through is new.
	Rewind bool    `json:"rewind,omitempty"`
	Events []Event `json:"events,omitempty"`
}

// An Event is a message from outside.
type Event struct {
	Seq   uint64    `json:"seq"`
	Time  time.Time `json:"time"`
	Name  string    `json:"name"`
	ID    string    `json:"id,omitempty"`
	Data  wire.JSON `json:"data,omitempty"`
	Trace string    `json:"traceparent,omitempty"`
	// Chain is the HeaderChain of an event that a run has caused.
	Chain string `json:"chain,omitempty"`
	// Fault says why the message is unusable; Data is then its beginning, as a string.
	Fault string `json:"fault,omitempty"`
}

// Mail carries messages between the runs of two partitions. First numbers the first of them.
type Mail struct {
	From     int         `json:"from"`
	First    uint64      `json:"first"`
	Messages []wire.JSON `json:"letters"`
	// Cause is the entry of the sender's log that led to them.
	Cause uint64 `json:"cause,omitempty"`
	// Renumber, after a recovery, makes First the number of the next message that is expected.
	Renumber bool `json:"renumber,omitempty"`
	// Skip says that any messages before First that have not come are lost.
	Skip bool `json:"skip,omitempty"`
}

// Archived says that the archive holds these finished runs at a sequence.
type Archived struct {
	Seq  uint64        `json:"seq"`
	Runs []ArchivedRun `json:"runs"`
}

// An ArchivedRun names a run as it was when it finished; it may have been rerun since.
type ArchivedRun struct {
	ID    string `json:"id"`
	Ended int64  `json:"ended"`
	Piece
}

// A Piece is the part of a run's records that one chunk holds. The zero one is all of them.
type Piece struct {
	From int `json:"from,omitempty"`
	To   int `json:"to,omitempty"`
	Size int `json:"size,omitempty"`
	// More is set on all but the last.
	More bool `json:"more,omitempty"`
	// Files are the ids of those that it refers to.
	Files []string `json:"files,omitempty"`
}

// A Reply answers an entry.
type Reply struct {
	Error    *wire.Error    `json:"error,omitempty"`
	Starts   []Started      `json:"starts,omitempty"`
	Exchange *Exchanged     `json:"exchange,omitempty"`
	Deployed *wire.Deployed `json:"deployed,omitempty"`
	Draft    *wire.Draft    `json:"draft,omitempty"`
	Onward   *Onward        `json:"onward,omitempty"`
	// Count is the number of dead letters or refused events that were retried.
	Count int `json:"count,omitempty"`
	// Cursor is the last one that it looked at, if any.
	Cursor string `json:"cursor,omitempty"`
}

// Reused is the reply to an entry whose id was first given to another request.
func Reused() *Reply {
	const message = "the idempotency key was already used for a different request; give each request its own"
	return &Reply{Error: wire.Errorf(wire.KeyReused, message)}
}

// Started answers one Start.
type Started struct {
	Error *wire.Error `json:"error,omitempty"`
	Run   string      `json:"run,omitempty"`
	// Existed is set when the key had already started Run.
	Existed bool `json:"existed,omitempty"`
}
