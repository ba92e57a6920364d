// Package expression evaluates the expressions of a plan, in whichever language each is written.
package expression

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression/bpmn"
	"github.com/braidflow/braid/internal/expression/juel"
	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/internal/expression/native"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// A Scope supplies what an expression can name.
type Scope = language.Scope

// compile knows every language that a released compiler has written.
func compile(code *plan.Expr) (language.Program, error) {
	switch code.Language {
	case native.Version1, native.Version2:
		return native.Compile(code)
	case juel.Language, juel.ConditionLanguage, juel.ArgumentsLanguage:
		return juel.Compile(code)
	case bpmn.Language:
		return bpmn.Compile(code, Eval)
	}
	return nil, fmt.Errorf("this release does not know version %d of the language %q", code.Language.Version, code.Language.Name)
}

// programOf compiles code when it is first needed, so that loading a large plan holds nothing up.
func programOf(code *plan.Expr) (language.Program, error) {
	if program, ok := code.Compiled.(language.Program); ok {
		return program, nil
	}
	program, err := compile(code)
	if err != nil {
		return nil, err
	}
	code.Compiled = program
	return program, nil
}

// Eval gives an expression's value. No expression gives null.
func Eval(e *plan.Expr, scope Scope) (any, error) { return Render(e, scope, nil, nil) }

// Render is Eval that adds to secrets, if it is not nil, where their references stand below path.
func Render(e *plan.Expr, scope Scope, path []string, secrets *[]SecretAt) (_ any, err error) {
	if e == nil {
		return nil, nil
	}
	switch e.Op {
	case plan.Text:
		return e.Text, nil
	case plan.Constant:
		if e.Compiled == nil {
			e.Compiled, err = jsonvalue.Decode(e.Value)
		}
		return e.Compiled, err
	case plan.Object:
		return renderObject(e, scope, path, secrets)
	case plan.Array:
		return renderArray(e, scope, path, secrets)
	case plan.Template:
		return renderTemplate(e, scope, path, secrets)
	case plan.Code:
		return run(e, scope)
	}
	return nil, fmt.Errorf("an expression cannot be a %q", e.Op)
}

func renderObject(e *plan.Expr, scope Scope, path []string, secrets *[]SecretAt) (_ any, err error) {
	object := make(map[string]any, len(e.Args))
	for _, member := range e.Args {
		object[member.Name], err = Render(member.Expr, scope, append(path, member.Name), secrets)
		if err != nil {
			return nil, err
		}
	}
	return object, nil
}

func renderArray(e *plan.Expr, scope Scope, path []string, secrets *[]SecretAt) (_ any, err error) {
	array := make([]any, len(e.Args))
	for i, element := range e.Args {
		array[i], err = Render(element.Expr, scope, append(path, strconv.Itoa(i)), secrets)
		if err != nil {
			return nil, err
		}
	}
	return array, nil
}

func run(code *plan.Expr, scope Scope) (any, error) {
	program, err := programOf(code)
	if err != nil {
		return nil, err
	}
	return program.Eval(scope)
}

// Constant returns the expression that always gives a decoded value.
func Constant(fixed any) *plan.Expr {
	if text, ok := fixed.(string); ok {
		return plan.Literal(text)
	}
	return &plan.Expr{Op: plan.Constant, Value: jsonvalue.Exact(fixed)}
}

// Holds evaluates a condition. No condition holds; null does not; any other non-boolean is an error.
func Holds(condition *plan.Expr, scope Scope) (bool, error) {
	if condition == nil {
		return true, nil
	}
	result, err := Eval(condition, scope)
	if err != nil {
		return false, err
	}
	return jsonvalue.Truth(result)
}

// Text evaluates an expression to text. No expression gives the empty string.
func Text(e *plan.Expr, scope Scope) (string, error) {
	result, err := Eval(e, scope)
	if err != nil {
		return "", err
	}
	return jsonvalue.Text(result)
}

// JSON evaluates an expression to JSON. Null gives nil.
func JSON(e *plan.Expr, scope Scope) ([]byte, error) {
	result, err := Eval(e, scope)
	if err != nil {
		return nil, err
	}
	return jsonvalue.Compact(result)
}

// Key evaluates what identifies a thing. It is not known if the key has code and all of that
// is null: "order-${event.id}" must not stand for every event that lacks an id.
func Key(key *plan.Expr, scope Scope) (text string, known bool, err error) {
	text, err = Text(key, scope)
	if err != nil {
		return "", false, err
	}
	hasValue := func(part plan.Arg) bool {
		if !part.Expr.Is(plan.Code) {
			return false
		}
		result, _ := Eval(part.Expr, scope) // it has just succeeded
		return result != nil
	}
	switch {
	case key.Is(plan.Template):
		return text, key.Simplified().Fixed() || slices.ContainsFunc(key.Args, hasValue), nil
	case key.Is(plan.Code):
		return text, text != "" || hasValue(plan.Arg{Expr: key}), nil
	}
	return text, true, nil
}
