package runs

//go:generate go tool msgp -io=false -tests=false -unexported

type counters struct {
	// Last is the greatest run id, so that a later one is known to be new without a read.
	Last string `msg:"last"`
	Open int    `msg:"open"`
	Dead int    `msg:"dead"`
}

// A tally counts the open runs of a flow.
type tally struct {
	Open int `msg:"o"`
}

// An alias ties a business key, an event id or an idempotency key to the run that it started.
type alias struct {
	Run string `msg:"r"`
}

// A shelf lists the runs of one chunk of the archive.
type shelf struct {
	Seq  uint64   `msg:"seq"`
	Runs []string `msg:"runs"`
}
