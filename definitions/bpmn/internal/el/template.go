// Package el compiles the ${…} and #{…} of BPMN files: the part of Java's Expression Language that
// works on data. It has no loops, and evaluation is deterministic and bounded.
package el

import (
	"errors"
	"fmt"
	"strings"

	"github.com/braidflow/braid/definitions/expression"
)

// Limits of one expression.
const (
	MaxLength = 16 << 10
	MaxDepth  = 100
)

// A Program is one expression, without its braces.
type Program struct {
	source string
	root   node
}

// Eval runs the program. Its identifiers are the members of the scope's "vars".
func (p *Program) Eval(scope expression.Scope) (any, error) {
	value, err := p.root.eval(&machine{scope: scope, left: expression.MaxCost})
	if err != nil {
		return nil, fmt.Errorf("${%.200s}: %w", p.source, err)
	}
	return value, nil
}

// Template compiles text with expressions in it. If secrets are allowed, "${secrets.NAME}" refers to one.
func Template(text string, secrets bool) (*expression.Template, error) {
	template := &expression.Template{}
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			template.Parts = append(template.Parts, expression.Part{Text: literal.String()})
			literal.Reset()
		}
	}
	for text != "" {
		switch {
		case text[0] == '\\' && opens(text[1:]):
			literal.WriteString(text[1:3])
			text = text[3:]
		case opens(text):
			flush()
			program, rest, err := parse(text[2:])
			if err != nil {
				return nil, err
			}
			part, err := program.part(secrets)
			if err != nil {
				return nil, err
			}
			template.Parts, text = append(template.Parts, part), rest
		default:
			literal.WriteByte(text[0])
			text = text[1:]
		}
	}
	flush()
	return template, nil
}

func opens(text string) bool { return strings.HasPrefix(text, "${") || strings.HasPrefix(text, "#{") }

func (p *Program) part(secrets bool) (expression.Part, error) {
	if member, ok := p.root.(*property); ok && member.of == identifier("secrets") {
		name, _ := member.key.(literal)
		if text, ok := name.value.(string); ok && secrets {
			return expression.Part{Secret: text}, nil
		}
		return expression.Part{}, errors.New("a secret can be used only in an HTTP task's URL, headers and body")
	}
	return expression.Part{Expr: p}, runnable(p.root)
}

// lone parses text that is exactly one expression.
func lone(text string) (*Program, error) {
	if opens(text) {
		if program, rest, err := parse(text[2:]); err != nil || rest == "" {
			return program, err
		}
	}
	return nil, fmt.Errorf("%.80q is not one Java EL expression; write it like ${amount > 5000}", text)
}

// Condition compiles an expression that must give true or false.
func Condition(text string) (expression.Expr, error) {
	if text == "true" || text == "false" {
		return expression.Constant{Value: text == "true"}, nil
	}
	program, err := lone(text)
	if err != nil {
		return nil, err
	}
	return expression.Func(func(scope expression.Scope) (any, error) {
		switch value, err := program.Eval(scope); {
		case err != nil:
			return nil, err
		case value == true, value == "true":
			return true, nil
		case value == false, value == "false":
			return false, nil
		default:
			return nil, fmt.Errorf("${%.200s} must be true or false, not %s", program.source, expression.Describe(value))
		}
	}), runnable(program.root)
}

// Name returns the identifier that text like "${name}" consists of.
func Name(text string) (string, bool) {
	program, err := lone(text)
	if err != nil {
		return "", false
	}
	name, ok := program.root.(identifier)
	return string(name), ok
}

// A Call is an expression of the form "${bean.method(arguments)}".
type Call struct {
	Bean, Method string
	// Arguments leaves out the execution.
	Arguments expression.Array
	// OnData is set if strings, lists or objects have such a method.
	OnData bool
}

// ParseCall returns the call that text consists of, or nil.
func ParseCall(text string) (*Call, error) {
	program, err := lone(text)
	if err != nil {
		return nil, nil
	}
	invoked, ok := program.root.(*method)
	if !ok {
		return nil, nil
	}
	bean, ok := invoked.of.(identifier)
	if !ok {
		return nil, nil
	}
	call := &Call{Bean: string(bean), Method: invoked.name, OnData: runnable(invoked) == nil}
	for _, argument := range invoked.arguments {
		if err := runnable(argument); err != nil {
			return nil, err
		}
		if argument != execution {
			call.Arguments = append(call.Arguments, &Program{program.source, argument})
		}
	}
	return call, nil
}
