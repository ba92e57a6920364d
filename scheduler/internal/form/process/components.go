package process

import "github.com/braidflow/braid/scheduler/internal/record"

//go:generate go tool msgp -io=false -tests=false -unexported

var (
	attachments = record.NewComponent[attachment]("boundary")
	gateways    = record.NewComponent[gateway]("tokens")
)

type attachment struct {
	// Boundaries are the steps attached to this one; Host points back.
	Boundaries []int `msg:"bd,omitempty"`
	Host       int   `msg:"host,omitempty"`
	// Fired counts the times that a boundary or an event start has fired before.
	Fired int `msg:"fired,omitempty"`
}

type gateway struct {
	// Tokens counts those that wait, by incoming edge.
	Tokens []int `msg:"tok,omitempty"`
}
