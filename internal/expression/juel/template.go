package juel

import (
	"errors"
	"fmt"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
)

// Template compiles text with expressions in it. If secrets are allowed, "${secrets.NAME}" refers to one.
func Template(text string, secrets bool) (*plan.Expr, error) {
	template := &plan.Expr{Op: plan.Template}
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			template.Args = append(template.Args, plan.Arg{Expr: plan.Literal(literal.String())})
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
			p, rest, err := parse(text[2:])
			if err != nil {
				return nil, err
			}
			part, err := p.part(secrets)
			if err != nil {
				return nil, err
			}
			template.Args = append(template.Args, plan.Arg{Expr: part})
			text = rest
		default:
			literal.WriteByte(text[0])
			text = text[1:]
		}
	}
	flush()
	return template, nil
}

func opens(text string) bool { return strings.HasPrefix(text, "${") || strings.HasPrefix(text, "#{") }

func (p *program) part(secrets bool) (*plan.Expr, error) {
	member, ok := p.root.(*property)
	if !ok || member.of != identifier("secrets") {
		return p.code(Language), runnable(p.root)
	}
	key, _ := member.key.(literal)
	name, ok := key.value.(string)
	if !ok || !secrets {
		return nil, errors.New("a secret can be used only in an HTTP task's URL, headers and body")
	}
	return &plan.Expr{Op: plan.Secret, Text: name}, nil
}

// lone parses text that is exactly one expression.
func lone(text string) (*program, error) {
	if opens(text) {
		if p, rest, err := parse(text[2:]); err != nil || rest == "" {
			return p, err
		}
	}
	return nil, fmt.Errorf("%.80q is not one Java EL expression; write it like ${amount > 5000}", text)
}

// Condition compiles an expression that must give true or false.
func Condition(text string) (*plan.Expr, error) {
	if text == "true" || text == "false" {
		return &plan.Expr{Op: plan.Constant, Value: []byte(text)}, nil
	}
	p, err := lone(text)
	if err != nil {
		return nil, err
	}
	return p.code(ConditionLanguage), runnable(p.root)
}

// Name returns the identifier that text like "${name}" consists of.
func Name(text string) (string, bool) {
	p, err := lone(text)
	if err != nil {
		return "", false
	}
	name, ok := p.root.(identifier)
	return string(name), ok
}

// A Call is an expression of the form "${bean.method(arguments)}".
type Call struct {
	Bean, Method string
	// Arguments gives a list of Count values, which leaves out the execution.
	Arguments *plan.Expr
	Count     int
	// OnData is set if strings, lists or objects have such a method.
	OnData bool
}

// ParseCall returns the call that text consists of, or nil.
func ParseCall(text string) (*Call, error) {
	p, err := lone(text)
	if err != nil {
		return nil, nil
	}
	invoked, ok := p.root.(*method)
	if !ok {
		return nil, nil
	}
	bean, ok := invoked.of.(identifier)
	if !ok {
		return nil, nil
	}
	call := &Call{
		Bean:      string(bean),
		Method:    invoked.name,
		Arguments: p.code(ArgumentsLanguage),
		OnData:    runnable(invoked) == nil,
	}
	for _, argument := range invoked.arguments {
		if err := runnable(argument); err != nil {
			return nil, err
		}
		if argument != execution {
			call.Count++
		}
	}
	return call, nil
}
