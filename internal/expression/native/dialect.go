package native

import (
	"fmt"
	"maps"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// The versions of this language. The second replaces some of the first's functions, and shares the rest.
var (
	Version1 = plan.Language{Name: "native", Version: 1}
	Version2 = plan.Language{Name: "native", Version: 2}
)

// A dialect is what a version means.
type dialect struct {
	edition plan.Edition
	// replacements take the place of expr's functions and operators of the same names.
	replacements functions
	options      []expr.Option
	// reword puts a message of expr's in the user's terms.
	reword func(string) string
}

var dialects = map[plan.Language]*dialect{
	Version1: newDialect(plan.FirstEdition, firstReplacements, jsonWords.Replace),
	Version2: newDialect(plan.SecondEdition, firstReplacements.with(secondReplacements), inUsersTerms),
}

type (
	function  func(m *meter, args []any) (any, error)
	functions map[string]function
)

func (f functions) with(others functions) functions {
	all := maps.Clone(f)
	maps.Copy(all, others)
	return all
}

var firstReplacements = functions{
	"+": add, "-": subtract, "*": multiply, "/": divide, "matches": matches, "negate": negate,
	"indexOf": indexOf, "lastIndexOf": lastIndexOf,
	"sum": sum(add), "abs": abs, "int": toInteger,
	"round": rounding(builtin.Round), "floor": rounding(builtin.Floor), "ceil": rounding(builtin.Ceil),
	"replace": replace, "join": join, "uniq": uniq, "date": date, "timezone": timezone,
	"string": toText, "toJSON": toJSON, "fromJSON": fromJSON(plan.FirstEdition),
	"keys":    byKey(func(key string, _ any) any { return key }),
	"values":  byKey(func(_ string, value any) any { return value }),
	"toPairs": byKey(func(key string, value any) any { return []any{key, value} }),
}

var secondReplacements = functions{
	"+": addExactly, "-": subtractExactly, "*": multiplyExactly, "/": divideExactly,
	"%": remainder, "**": power, "^": power, "negate": negateExactly,
	"==": equality(true), "!=": equality(false), "in": isIn,
	"<": ordering(runtime.Less), "<=": ordering(runtime.LessOrEqual),
	">": ordering(runtime.More), ">=": ordering(runtime.MoreOrEqual),
	"sum": sum(addExactly), "mean": mean, "median": median, "min": extreme(-1), "max": extreme(1),
	"sort": sortValues, "sortBy": sortPairs,
	"abs": absExactly, "int": truncate, "float": toNumber, "type": typeOf,
	"round": roundNearest, "floor": roundDown, "ceil": roundUp,
	"date": readDate, "duration": readDuration, "fromJSON": fromJSON(plan.SecondEdition),
}

// helpers are called only by what a rewriter adds.
var helpers = functions{
	"object":      toObject,
	"slice":       slice,
	"truth":       func(_ *meter, args []any) (any, error) { return jsonvalue.Truth(args[0]) },
	"whole":       weighWhole,
	"text":        weighText,
	"pass":        weighPass,
	"search":      weighSearch,
	"cutset":      weighCutset,
	"zone":        weighZone,
	"list":        requireList,
	"approximate": approximate,
}

func newDialect(edition plan.Edition, replacements functions, reword func(string) string) *dialect {
	options := []expr.Option{
		expr.Optimize(false), // the optimizer would fold constants past the meter
		expr.Function(plainResultName, plainResult),
	}
	for name, fn := range replacements.with(helpers) {
		options = append(options, expr.Function("$"+name, func(args ...any) (any, error) {
			if len(args) < 2 {
				return nil, fmt.Errorf("%s needs an argument", name)
			}
			return fn(args[0].(*meter), args[1:])
		}))
	}
	return &dialect{edition, replacements, options, reword}
}

// compileOptions are those for one expression.
func (d *dialect) compileOptions(source string) []expr.Option {
	rewrite := d.rewrite
	if d.edition != plan.FirstEdition {
		rewrite = func(node *ast.Node) { d.refine(node, source) }
	}
	return append([]expr.Option{expr.Patch(visitor(rewrite))}, d.options...)
}
