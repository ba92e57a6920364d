package refusal

//go:generate go tool msgp -io=false -tests=false -unexported

type refusal struct {
	Time   int64  `msg:"t"`
	Flow   string `msg:"f"`
	Event  string `msg:"e"`
	Reason string `msg:"r"`
	Data   []byte `msg:"d"`
}
