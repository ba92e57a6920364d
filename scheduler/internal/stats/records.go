package stats

//go:generate go tool msgp -io=false -tests=false -unexported

type minute struct {
	Minute    int64 `msg:"m"`
	Started   int   `msg:"s"`
	Completed int   `msg:"c"`
	Failed    int   `msg:"f"`
	Cancelled int   `msg:"x"`
	// Durations counts the completed runs by the bits in their milliseconds.
	Durations []int `msg:"d"`
}
