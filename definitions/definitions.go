// Package definitions names what loading a flow file gives: flows, or faults.
// Package load reads files, package flowfile writes them, and package plan is what they compile to.
package definitions

import (
	"github.com/braidflow/braid/definitions/plan"
)

// A Flow is a compiled flow.
type Flow = plan.Flow

// Limits of a flow file.
const (
	MaxFileSize = 8 << 20
	MaxNodes    = 25_000
	MaxRepeats  = 200
	MaxTriggers = 100
	// MaxExpressions counts each ${…} of a YAML or JSON file, with its aliases written out.
	MaxExpressions = 100_000
)
