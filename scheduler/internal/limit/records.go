package limit

//go:generate go tool msgp -io=false -tests=false -unexported

// A group counts the runs that hold its slots, and that wait for one.
type group struct {
	Holding int `msg:"o"`
	Waiting int `msg:"w,omitempty"`
}

// A rate is the recent starts of one key.
type rate struct {
	Limit   int      `msg:"l"`
	Per     int64    `msg:"p"`
	Buckets []bucket `msg:"b"`
	// Line is set while steps are parked.
	Line bool  `msg:"line"`
	Due  int64 `msg:"due"`
}

// A bucket counts starts, of which the last was at Last.
type bucket struct {
	First int64 `msg:"f"`
	Last  int64 `msg:"l"`
	Count int   `msg:"n"`
}
