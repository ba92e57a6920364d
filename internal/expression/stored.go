package expression

import (
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/internal/expression/native"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// A Storing scope has Render give a json.RawMessage for a large value that an expression only selects.
type Storing interface {
	Scope
	// Stored returns what Value or, with an id, Member would decode, or nil.
	Stored(root, id string) *jsonvalue.Stored
}

// Path returns the fields that an expression selects, from its root on, or nil if it does anything else.
func Path(e *plan.Expr) []string {
	if e.Is(plan.Template) && len(e.Args) == 1 {
		e = e.Args[0].Expr
	}
	if !e.Is(plan.Code) {
		return nil
	}
	program, _ := programOf(e) // evaluating it gives the error
	if selector, _ := program.(*native.Program); selector != nil {
		return selector.Path
	}
	return nil
}

// selected returns nil unless a program selects something that is there. Running it then says what it gives.
func selected(program language.Program, scope Scope) *jsonvalue.Stored {
	storing, _ := scope.(Storing)
	selector, _ := program.(*native.Program)
	if storing == nil || selector == nil || selector.Path == nil {
		return nil
	}
	root := selector.Path[0]
	path := selector.Path[1:]
	var id string
	if native.ByNode(root) && len(path) > 0 {
		id = path[0]
		path = path[1:]
	}
	found := storing.Stored(root, id)
	for ; found != nil && len(path) > 0; path = path[1:] {
		found = found.Member(path[0])
	}
	return found
}

func selectOrRun(code *plan.Expr, scope Scope) (any, error) {
	program, err := programOf(code)
	if err != nil {
		return nil, err
	}
	switch found := selected(program, scope); {
	case found == nil:
		return program.Eval(scope)
	case len(found.JSON) > jsonvalue.Small:
		return found.JSON, nil
	default:
		return jsonvalue.Reader(program.(*native.Program).Edition()).Decode(found.JSON)
	}
}
