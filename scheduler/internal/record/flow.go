package record

// A Flow is what is known under one flow id.
type Flow struct {
	Name     string    `msg:"name"`
	Live     int       `msg:"live"`
	Disabled bool      `msg:"off"`
	Versions []Version `msg:"versions"`
	Changes  []Note    `msg:"changes"`
	// Eras say which version sees which events, oldest first.
	Eras []Era `msg:"eras"`
	// Listens are the events that runs of any version may wait for.
	Listens []Listen `msg:"listens"`
	// Since is when the live version became so; Crons are the next times of its triggers.
	Since int64   `msg:"since"`
	Crons []int64 `msg:"crons"`
}

// A Version describes one stored source.
type Version struct {
	Digest   string `msg:"d"`
	Deployed int64  `msg:"t"`
	Actor    string `msg:"a,omitempty"`
	Trial    bool   `msg:"trial,omitempty"`
}

// An Era gives the events after From to a version's triggers, or with version 0, to none.
type Era struct {
	Version  int       `msg:"v"`
	From     []Cursor  `msg:"from"`
	Patterns []Pattern `msg:"p"`
}

// A Pattern selects events from a stream.
type Pattern struct {
	Stream string `msg:"s"`
	Name   string `msg:"n"`
}

// A Listen is one way in which waits are matched with events.
type Listen struct {
	Event    string   `msg:"e"`
	Fields   []string `msg:"f"`
	Lookback int64    `msg:"l"`
}

// Routes lists, for all the flows of a partition, the patterns that they care for.
type Routes struct {
	Routes []Route `msg:"r"`
}

// A Route leads events to a flow.
type Route struct {
	Flow    string  `msg:"f"`
	Pattern Pattern `msg:"p"`
	// Until is the last sequence that the flow wants, if only an earlier era has the pattern.
	Until uint64 `msg:"u,omitempty"`
}

// A Draft is a flow's unpublished text.
type Draft struct {
	Text     string `msg:"text"`
	Revision int    `msg:"rev"`
	Base     int    `msg:"base"`
	Author   string `msg:"by"`
	Updated  int64  `msg:"t"`
}

// A Tally counts the open runs of a flow, or the holders of a concurrency group's slots.
type Tally struct {
	Open    int `msg:"o"`
	Waiting int `msg:"w,omitempty"`
}

// A Rate is the recent starts of one key.
type Rate struct {
	Limit   int      `msg:"l"`
	Per     int64    `msg:"p"`
	Buckets []Bucket `msg:"b"`
	// Line is set while steps are parked.
	Line bool  `msg:"line"`
	Due  int64 `msg:"due"`
}

// A Bucket counts starts, of which the last was at Last.
type Bucket struct {
	First int64 `msg:"f"`
	Last  int64 `msg:"l"`
	Count int   `msg:"n"`
}

// A Gather collects the events of one key for a debounce or an all trigger.
type Gather struct {
	Flow string `msg:"flow"`
	// Taken and Count number the events that went into runs, and that have come.
	Taken int `msg:"taken"`
	Count int `msg:"count"`
	// Names are the events that an all trigger has seen.
	Names []string `msg:"names,omitempty"`
	First int64    `msg:"first"`
	Due   int64    `msg:"due"`
	// Running is the open run that the next one waits for.
	Running string `msg:"run,omitempty"`
}

// A Gathered event waits for its run.
type Gathered struct {
	Name  string `msg:"n"`
	Data  []byte `msg:"d"`
	Input []byte `msg:"i,omitempty"`
	Mark  string `msg:"m,omitempty"`
	Key   string `msg:"k,omitempty"`
	Trace string `msg:"tr,omitempty"`
}
