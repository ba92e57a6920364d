package refusal

//go:generate go tool msgp -io=false -tests=false -unexported

type refusal struct {
	Time   int64  `msg:"t"`
	Flow   string `msg:"f"`
	Event  string `msg:"e"`
	Reason string `msg:"r"`
	// Data is only the beginning, as a string, of what is large. Apart is then the size of the whole, if that is kept.
	Data  []byte `msg:"d"`
	Apart int    `msg:"n,omitempty"`
	// Arrival is nil for what cannot be offered again.
	Arrival *Arrival `msg:"a,omitempty"`
}

// An Arrival is all that is known of an event but for its data.
type Arrival struct {
	Stream string `msg:"s,omitempty"`
	Seq    uint64 `msg:"q"`
	Time   int64  `msg:"t"`
	Name   string `msg:"n"`
	ID     string `msg:"i,omitempty"`
	Trace  string `msg:"tr,omitempty"`
}
