package turn

// Work is counted in the unit of expressions: one pass of a loop. It follows from the log alone,
// never from a clock or from what is cached, so a replay yields at the same places.
const (
	stepWork     = 4
	bytesPerUnit = 128

	// Once the budget is spent, a run may still use one of this many shares of it.
	// That lets a light run pass a heavy one that the same entry has woken.
	shares = 64
	// overdraft is how many budgets a turn may use in all, before even light work is put off.
	overdraft = 4
	// readsPerTurn is how many values, however large, a turn can look into and still have budget left.
	readsPerTurn = 8

	// unbudgetedSteps is how many steps a run begins in one go where the settings have no budget.
	unbudgetedSteps = 20_000
)

// Spend charges the turn for work.
func (t *Turn) Spend(work int) { t.work += work }

// SpendBytes charges the turn for bytes that it copies, encodes or sends.
func (t *Turn) SpendBytes(size int) { t.Spend(size / bytesPerUnit) }

// SpendOnce is SpendBytes for a value that is decoded once and then shared. The charge is capped,
// or the items that look into one large value would each take a turn of their own.
func (t *Turn) SpendOnce(value any, size int) {
	if t.TurnWork == 0 || t.decoded[value] {
		return
	}
	if t.decoded == nil {
		t.decoded = map[any]bool{}
	}
	t.decoded[value] = true
	t.Spend(min(size/bytesPerUnit, t.TurnWork/readsPerTurn))
}

// Work is what the turn has been charged.
func (t *Turn) Work() int { return t.work }

// Spent reports whether the turn has used its budget.
func (t *Turn) Spent() bool { return t.TurnWork > 0 && t.work >= t.TurnWork }

// Overdrawn reports whether the turn must put off all that it can.
func (t *Turn) Overdrawn() bool { return t.TurnWork > 0 && t.work >= overdraft*t.TurnWork }

// A Share is what one run may use of a turn.
type Share struct {
	turn         *Turn
	began, steps int
}

// Share begins one.
func (t *Turn) Share() Share { return Share{turn: t, began: t.work} }

// TakeStep charges for beginning a step or else for ending the run, unless the run must yield.
func (s *Share) TakeStep(begins bool) bool {
	if s.used(begins) {
		return false
	}
	s.steps++
	s.turn.Spend(stepWork)
	return true
}

func (s *Share) used(begins bool) bool {
	t := s.turn
	if t.TurnWork == 0 {
		return begins && s.steps >= unbudgetedSteps
	}
	return t.Overdrawn() || t.Spent() && t.work-s.began >= t.TurnWork/shares
}
