// Package defaults holds what every form of file may leave out. A plan carries these values, so a change
// to one here changes no deployed flow.
package defaults

import (
	"cmp"
	"time"

	"github.com/braidflow/braid/definitions/plan"
)

// Retry applies to tasks. Other kinds of node are tried once unless they say otherwise.
var Retry = plan.Retry{Attempts: 3, Delay: time.Second, Backoff: 2, MaxDelay: 5 * time.Minute}

// Parallel limits the open items of a foreach.
const Parallel = 10_000

// Fill writes the defaults into a flow's nodes.
func Fill(flow *plan.Flow) {
	for _, node := range flow.Nodes {
		node.Join = cmp.Or(node.Join, plan.JoinAll)
		if node.Foreach != nil {
			node.Foreach.Parallel = cmp.Or(node.Foreach.Parallel, Parallel)
		}
		if node.Retry.Attempts != 0 {
			continue
		}
		node.Retry = Retry
		if node.Kind != plan.Task {
			node.Retry.Attempts = 1
		}
	}
}
