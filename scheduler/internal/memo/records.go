package memo

import "github.com/braidflow/braid/scheduler/internal/record"

//go:generate go tool msgp -io=false -tests=false -unexported

// A Memo is a value that is kept until a time.
type Memo struct {
	Until int64  `msg:"u"`
	Data  []byte `msg:"d,omitempty"`
	// Request is the digest of what a receipt answers.
	Request string `msg:"q,omitempty"`
	// N and Grants are a worker's latest exchange.
	N      uint64         `msg:"n,omitempty"`
	Grants []record.Place `msg:"g,omitempty"`
}
