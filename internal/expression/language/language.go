// Package language is what the expression languages have in common. Evaluation in each is deterministic
// and bounded, because the scheduler replays it.
package language

// Limits of one expression.
const (
	// MaxLength is in bytes of source.
	MaxLength = 16 << 10
	// MaxCost is in units of work: one pass of a loop, or 32 bytes handled.
	MaxCost = 2_000_000
)

// A Scope supplies what an expression can name. Callers do not change the values.
// For one that is too large to read, it gives an error.
type Scope interface {
	// Value returns input, run, item and the like, or nil.
	Value(name string) any
	// Member returns nodes.ID or errors.ID, or nil.
	Member(root, id string) any
	// Spend is told the work that an evaluation took, which is the same every time.
	Spend(work int)
}

// A Program is compiled code.
type Program interface {
	Eval(Scope) (any, error)
}

// Func makes a Program of a function.
type Func func(Scope) (any, error)

// Eval calls f.
func (f Func) Eval(scope Scope) (any, error) { return f(scope) }

// Values is a Scope of fixed values, with no nodes.
type Values map[string]any

// Value implements Scope.
func (v Values) Value(name string) any { return v[name] }

// Member implements Scope.
func (Values) Member(string, string) any { return nil }

// Spend implements Scope.
func (Values) Spend(int) {}

// Charged returns a scope whose work goes to spend.
func Charged(scope Scope, spend func(work int)) Scope { return charged{scope, spend} }

type charged struct {
	Scope
	spend func(int)
}

func (c charged) Spend(work int) { c.spend(work) }

// With returns a scope in which one name has another value.
func With(scope Scope, name string, value any) Scope { return overlay{scope, name, value} }

type overlay struct {
	Scope
	name  string
	value any
}

func (o overlay) Value(name string) any {
	if name == o.name {
		return o.value
	}
	return o.Scope.Value(name)
}
