// Package bpmn is the language of what a BPMN file says with elements, and not with expressions: mappings,
// forms, loops and timers. Its code is the name of a function, which has named arguments.
package bpmn

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression/language"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// Language is this one.
var Language = plan.Language{Name: "bpmn", Version: 1}

// An Evaluator gives the value of an argument.
type Evaluator func(*plan.Expr, language.Scope) (any, error)

var functions = map[string]func(call) (any, error){
	"variable": call.variable, "setVariable": call.setVariable, "outputAs": call.outputAs, "initiator": call.initiator,
	"mapVariables": call.mapVariables, "mapOutput": call.mapOutput, "errorVariables": call.errorVariables,
	"withInputs": call.withInputs, "activityResult": call.activityResult,
	"scopeInputs": call.scopeInputs, "scopeResult": call.scopeResult,
	"formResult": call.formResult, "roster": call.roster, "caption": call.caption,
	"instances": call.instances, "loopsAgain": call.loopsAgain,
	"unskipped": call.unskipped, "skipOrCondition": call.skipOrCondition,
	"httpError": call.httpError, "httpResult": call.httpResult,
	"timerSleep": call.timerSleep, "timerRearms": call.timerRearms, "due": call.due,
}

// Args are a function's arguments by name. A nil one is left out.
type Args map[string]*plan.Expr

// Call returns the code that calls a function.
func Call(function string, args Args) *plan.Expr {
	code := &plan.Expr{Op: plan.Code, Language: Language, Text: function}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if args[name] != nil {
			code.Args = append(code.Args, plan.Arg{Name: name, Expr: args[name]})
		}
	}
	return code
}

// Compile finds the function that code calls.
func Compile(code *plan.Expr, evaluate Evaluator) (language.Program, error) {
	function := functions[code.Text]
	if function == nil {
		return nil, fmt.Errorf("there is no BPMN function %.80q", code.Text)
	}
	return language.Func(func(scope language.Scope) (any, error) {
		return function(call{code, scope, evaluate})
	}), nil
}

// A call is one evaluation of a function.
type call struct {
	*plan.Expr
	scope    language.Scope
	evaluate Evaluator
}

func (c call) eval(e *plan.Expr) (any, error) { return c.evaluate(e, c.scope) }

func (c call) value(name string) (any, error) { return c.eval(c.Arg(name)) }

func (c call) text(name string) (string, error) {
	result, err := c.value(name)
	if err != nil {
		return "", err
	}
	return jsonvalue.Text(result)
}

// holds evaluates a condition. One that was left out holds.
func (c call) holds(name string) (bool, error) {
	if c.Arg(name) == nil {
		return true, nil
	}
	result, err := c.value(name)
	if err != nil {
		return false, err
	}
	return jsonvalue.Truth(result)
}

// fixed returns an argument that is a constant.
func fixed[T any](c call, name string) T {
	result, _ := c.value(name) // constants cannot fail
	typed, _ := result.(T)
	return typed
}

// members returns the parts of an argument that is an object or an array, unevaluated.
func (c call) members(name string) []plan.Arg {
	if arg := c.Arg(name); arg != nil {
		return arg.Args
	}
	return nil
}

func (c call) vars() map[string]any { return asObject(c.scope.Value("vars")) }

func (c call) output() map[string]any { return asObject(c.scope.Value("output")) }

func (c call) now() time.Time {
	now, _ := c.scope.Value("now").(time.Time)
	return now
}

// seeing returns the call with other variables.
func (c call) seeing(vars map[string]any) call {
	c.scope = language.With(c.scope, "vars", vars)
	return c
}

func asObject(v any) map[string]any {
	object, _ := v.(map[string]any)
	return object
}
