package record

// Partition holds the counters of one partition. It is written with every commit.
type Partition struct {
	Now      int64  `msg:"now"`
	Seed     []byte `msg:"seed"`
	MaxValue int    `msg:"max"`
	// Resumed is the end of the latest outage, from which every lease gets a new period.
	Resumed int64 `msg:"resumed"`
	// Serial numbers queue rows, turns and derived ids.
	Serial uint64 `msg:"serial"`
	// LastRun is the greatest run id, so that a later one is known to be new without a read.
	LastRun string `msg:"last"`
	Open    int    `msg:"open"`
	Dead    int    `msg:"dead"`
	// Types are the executor types with queued tasks.
	Types []string `msg:"types"`

	// The outbox holds the rows after Published, through Rows.
	Rows      uint64 `msg:"rows"`
	Published uint64 `msg:"published"`
	// The effects of the rows through Delivered need not be published again.
	Delivered uint64 `msg:"delivered"`
	// Sent and Received count the letters to and from each partition.
	Sent     []uint64 `msg:"sent"`
	Received []uint64 `msg:"received"`

	// Routing is the entry from which the current patterns hold.
	Routing uint64 `msg:"routing"`
	// Cursors say how far each stream of events has been applied.
	Cursors []Cursor `msg:"cursors"`
}

// A Cursor is a position in a stream of events.
type Cursor struct {
	Stream string `msg:"s"`
	Seq    uint64 `msg:"n"`
	// Stored is when the message at Seq was stored, or a time soon after.
	Stored int64 `msg:"t,omitempty"`
}

// A Row is the effects of one entry.
type Row struct {
	Number  uint64   `msg:"-"`
	Effects []Effect `msg:"e"`
	// Finished runs are to be archived.
	Finished []Finished `msg:"f"`
}

// An EffectKind says where an effect goes.
type EffectKind uint8

// The kinds of effect.
const (
	// Lifecycle is the event Name of a run of Flow.
	Lifecycle EffectKind = iota
	// Event is the event Name, with ID against repeats.
	Event
	// Mail is an entry for the log of Partition.
	Mail
)

// An Effect is a message to publish.
type Effect struct {
	Kind      EffectKind `msg:"k,omitempty"`
	Flow      string     `msg:"f,omitempty"`
	Name      string     `msg:"n,omitempty"`
	ID        string     `msg:"i,omitempty"`
	Partition int        `msg:"p,omitempty"`
	Data      []byte     `msg:"d"`
}

// Finished names a run as it ended.
type Finished struct {
	ID    string `msg:"i"`
	Ended int64  `msg:"e"`
}

// Shelf lists the runs of one chunk of the archive.
type Shelf struct {
	Seq  uint64   `msg:"seq"`
	Runs []string `msg:"runs"`
}

// A Memo is a value that is kept until a time: a receipt, a cached output or a recent event.
type Memo struct {
	Until int64  `msg:"u"`
	Data  []byte `msg:"d,omitempty"`
	// N and Grants are a worker's latest exchange.
	N      uint64  `msg:"n,omitempty"`
	Grants []Place `msg:"g,omitempty"`
}

// A Mark ties a business key, an event id or an idempotency key to the run that it started.
type Mark struct {
	Run string `msg:"r"`
}

// A Type lists the queues of one executor type that have tasks.
type Type struct {
	Queues []*Queue `msg:"q"`
	// Turn decides which priority is served next.
	Turn int `msg:"t"`
}

// A Queue is the tasks of one ref and priority, in linked rows.
type Queue struct {
	Ref      string `msg:"r"`
	Priority int    `msg:"p"`
	Head     uint64 `msg:"h"`
	Tail     uint64 `msg:"t"`
	// Offset counts the places already taken from the head row.
	Offset int `msg:"o"`
	// Depth leaves out the places of steps that have left the queue.
	Depth  int    `msg:"d"`
	Served uint64 `msg:"s"`
}

// A QueueRow is a stretch of a queue.
type QueueRow struct {
	Places []Place `msg:"p"`
	Next   uint64  `msg:"n"`
}

//msgp:tuple Place

// A Place names a step, with its ticket or attempt.
type Place struct {
	Run  string
	Step int
	N    int
}

// A Minute counts runs.
type Minute struct {
	Minute    int64 `msg:"m"`
	Started   int   `msg:"s"`
	Completed int   `msg:"c"`
	Failed    int   `msg:"f"`
	Cancelled int   `msg:"x"`
	Durations []int `msg:"d"`
}

// A Refusal is an event that a flow could not use.
type Refusal struct {
	Time   int64  `msg:"t"`
	Flow   string `msg:"f"`
	Event  string `msg:"e"`
	Reason string `msg:"r"`
	Data   []byte `msg:"d"`
}
