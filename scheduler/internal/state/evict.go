package state

// Runs that take turns, each with a large value, would push each other's out of the cache and decode it at every turn.
// So the cache makes room for a large record that is read again just after it was dropped, while any is in use.
const (
	// A record is large if this many of them fill the budget.
	largePerBudget = 8
	maxStretch     = 256 << 20
)

func (s *State) isLarge(held *cached) bool { return held.weight > s.budget/largePerBudget }

// reread is told of each record that comes from the store.
func (s *State) reread(loaded *cached) {
	if s.dropped[loaded.key] {
		s.stretch = min(s.stretch+loaded.weight, maxStretch)
	}
}

// evict drops the cold records once the hot ones outweigh the budget, and makes those cold.
func (s *State) evict() {
	if s.weight <= s.budget+s.stretch {
		return
	}
	// It need only span the turns of a few runs.
	const remembered = 64
	if len(s.dropped) > remembered {
		clear(s.dropped)
	}
	for key, held := range s.cold {
		if s.isLarge(held) {
			s.dropped[key] = true
		}
	}
	if !s.holdsLarge() {
		s.stretch = 0
	}
	s.hot, s.cold = map[string]*cached{}, s.hot
	s.weight = 0
}

func (s *State) holdsLarge() bool {
	for _, held := range s.hot {
		if s.isLarge(held) {
			return true
		}
	}
	return false
}
