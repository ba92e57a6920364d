package claim

import "github.com/braidflow/braid/internal/protocol"

func (s *Slots) spareFree() int { return max(s.spare.size-s.spare.used, 0) }

// spareOnOffer is half of what is free, since any number of new refs may turn up in one answer.
func (s *Slots) spareOnOffer() int { return (s.spareFree() + 1) / 2 }

// allowance returns how many spare slots a ref may add to what it holds: so many that it holds no more than
// the spare slots that are then left, divided by the number of refs. Each further ref that hangs thus gets
// fewer, and many can hang before none is left.
func (s *Slots) allowance(ref string) int {
	refs := len(s.held)
	return max((s.spareFree()-refs*s.held[ref])/(refs+1), 0)
}

// firstAllowance is the allowance of a ref that holds nothing.
func (s *Slots) firstAllowance() int { return max(s.spareFree()/(len(s.held)+2), 1) }

// limitRefs gives a claim its part of each allowance, since claims to other partitions may be on their way.
func (s *Slots) limitRefs(claim *protocol.Claim) {
	offer := s.spareOnOffer()
	part := func(allowance int) int { return (allowance*claim.Max + offer - 1) / offer }
	claim.Each = part(s.firstAllowance())
	claim.Caps = make(map[string]int, len(s.held))
	for ref := range s.held {
		claim.Caps[ref] = part(s.allowance(ref))
	}
}
