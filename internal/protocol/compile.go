package protocol

import (
	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
)

// MaxCompileRequest is the most of a file that is sent to be compiled: enough to tell that it is too large.
const MaxCompileRequest = definitions.MaxFileSize + 1

// Compiled answers a request to compile, whose body is a flow file. It has one of its fields.
type Compiled struct {
	Flows  []CompiledFlow     `json:"flows,omitempty"`
	Faults definitions.Faults `json:"faults,omitempty"`
	Error  *wire.Error        `json:"error,omitempty"`
}

// A CompiledFlow is what a Deploy needs besides the file.
type CompiledFlow struct {
	Flow string `json:"flow"`
	Plan []byte `json:"plan"`
	// Streams are the user's streams that the flow's triggers read.
	Streams []string `json:"streams,omitempty"`
}
