package outbox

//go:generate go tool msgp -io=false -tests=false -unexported

// The outbox holds the rows after Published, through Rows.
type counters struct {
	Rows      uint64 `msg:"rows"`
	Published uint64 `msg:"published"`
	// The effects of the rows through Delivered need not be published again.
	Delivered uint64 `msg:"delivered"`
}

// A Row is the effects of one entry.
type Row struct {
	// Lost is set on the stand-in for a damaged row.
	Lost    bool     `msg:"-"`
	Number  uint64   `msg:"-"`
	Effects []Effect `msg:"e"`
	// Finished runs are to be archived.
	Finished []Finished `msg:"f"`
}

// A Kind says where an effect goes.
type Kind uint8

// The kinds of effect.
const (
	// Lifecycle is the event Name of a run of Flow.
	Lifecycle Kind = iota
	// Event is the event Name, with ID against repeats.
	Event
	// Mail is an entry for the log of Partition.
	Mail
)

// An Effect is a message to publish.
type Effect struct {
	Kind      Kind   `msg:"k,omitempty"`
	Flow      string `msg:"f,omitempty"`
	Name      string `msg:"n,omitempty"`
	ID        string `msg:"i,omitempty"`
	Partition int    `msg:"p,omitempty"`
	Data      []byte `msg:"d"`
	// Chain is that of the run which an event comes from.
	Chain string `msg:"c,omitempty"`
}

// Finished names a run as it ended.
type Finished struct {
	ID    string `msg:"i"`
	Ended int64  `msg:"e"`
	// Packed counts its records that are in chunks already.
	Packed int `msg:"-"`
}
