package route

//go:generate go tool msgp -io=false -tests=false -unexported

type progress struct {
	// Epoch is the entry from which the current routes hold.
	Epoch uint64 `msg:"routing"`
	// Cursors say how far each stream of events has been applied.
	Cursors []cursor `msg:"cursors"`
}

// A cursor is a position in a stream of events.
type cursor struct {
	Stream string `msg:"s"`
	Seq    uint64 `msg:"n"`
	// Stored is when the message at Seq was stored, or a time soon after.
	Stored int64 `msg:"t,omitempty"`
}

// interests are the events that one flow cares for.
type interests struct {
	// Spans say which version's triggers see which events, oldest first.
	Spans []span `msg:"eras"`
	// Listens are the events that runs of any version may wait for.
	Listens []Listen `msg:"listens"`
}

// A span gives the events after From to a version's triggers, or with version 0, to none.
type span struct {
	Version int      `msg:"v"`
	From    []cursor `msg:"from"`
	// Disabled has the version's triggers refuse what they would take.
	Disabled bool      `msg:"off,omitempty"`
	Patterns []pattern `msg:"p"`
}

// A pattern selects events from a stream.
type pattern struct {
	Stream string `msg:"s"`
	Name   string `msg:"n"`
}

// A Listen is one way in which waits are matched with events.
type Listen struct {
	Event    string   `msg:"e"`
	Fields   []string `msg:"f"`
	Lookback int64    `msg:"l"`
}

// table has the routes of all the flows. Those of one flow are adjacent.
type table struct {
	Routes []route `msg:"r"`
}

// A route leads events to a flow.
type route struct {
	Flow    string  `msg:"f"`
	Pattern pattern `msg:"p"`
	// Until is the last sequence that the flow wants, if only an earlier span has the pattern.
	Until uint64 `msg:"u,omitempty"`
}
