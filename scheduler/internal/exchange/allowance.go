package exchange

import (
	"maps"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// An allowance is what is left of a claim while it is served.
type allowance struct {
	protocol.Claim
	// filled is set when a queue has reached its cap.
	filled bool
}

func newAllowance(claim *protocol.Claim, slots int) allowance {
	a := allowance{Claim: *claim}
	a.Max = slots
	if a.isCapped() {
		a.Caps = map[string]int{}
		maps.Copy(a.Caps, claim.Caps)
	}
	return a
}

func (a *allowance) isCapped() bool { return a.Each > 0 || len(a.Caps) > 0 }

func (a *allowance) spend(queue string, task *wire.Task) {
	slots := protocol.Slots(task, a.SlotBytes)
	a.Max -= slots
	if a.isCapped() {
		a.Caps[queue] = a.Cap(queue) - slots
		a.filled = a.Caps[queue] <= 0
	}
}

// narrowed reports whether a queue has reached its cap since the last call.
func (a *allowance) narrowed() bool {
	filled := a.filled
	a.filled = false
	return filled
}
