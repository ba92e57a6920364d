// Package load checks and compiles flow files, as a deploy does.
package load

import (
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler"
)

// Flows compiles a file of any form. Its error is a definitions.Faults.
func Flows(source []byte) ([]*plan.Flow, error) { return compiler.Flows(source) }
