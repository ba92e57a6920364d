package juel

import (
	"fmt"
	"slices"
	"strings"
)

// levels lists the binary operators, the loosest first.
var levels = [][]string{{"||"}, {"&&"}, {"==", "!="}, {"<", ">", "<=", ">="}, {"+="}, {"+", "-"}, {"*", "/", "%"}}

// A parser keeps its first error, and then sees only the closing brace.
type parser struct {
	tokens []token
	depth  int
	err    error
}

// parse reads an expression from after its opening brace, and returns the text after its closing one.
func parse(text string) (*program, string, error) {
	tokens, rest, err := scan(text)
	p := &parser{tokens: tokens, err: err}
	source := strings.TrimSuffix(text[:len(text)-len(rest)], "}")
	if err == nil {
		root := p.conditional()
		if len(p.tokens) > 1 {
			p.unexpected()
		}
		if p.err == nil {
			return &program{strings.TrimSpace(source), root}, rest, nil
		}
	}
	return nil, "", fmt.Errorf("${%.80s}: %w", source, p.err)
}

func (p *parser) fail(format string, args ...any) node {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
		p.tokens = p.tokens[len(p.tokens)-1:]
	}
	return literal{}
}

func (p *parser) unexpected() node { return p.fail("unexpected %.40q", p.tokens[0].text) }

func (p *parser) peek(ahead int) token { return p.tokens[min(ahead, len(p.tokens)-1)] }

func (p *parser) next() token {
	next := p.tokens[0]
	p.tokens = p.tokens[min(1, len(p.tokens)-1):]
	return next
}

func (p *parser) accept(operators ...string) string {
	if !slices.Contains(operators, p.tokens[0].operator()) {
		return ""
	}
	return p.next().operator()
}

func (p *parser) expect(symbol string) {
	if p.accept(symbol) == "" {
		p.fail("expected %q before %.40q", symbol, p.tokens[0].text)
	}
}

func (p *parser) nested(read func() node) node {
	p.depth++
	if p.depth > MaxDepth {
		return p.fail("it is nested more than %d deep", MaxDepth)
	}
	defer func() { p.depth-- }()
	return read()
}

func (p *parser) conditional() node {
	return p.nested(func() node {
		test := p.binary(0)
		if p.accept("?") == "" {
			return test
		}
		then := p.conditional()
		p.expect(":")
		return &choice{test, then, p.conditional()}
	})
}

func (p *parser) binary(level int) node {
	if level == len(levels) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for operator := p.accept(levels[level]...); operator != ""; operator = p.accept(levels[level]...) {
		right := p.binary(level + 1)
		if (operator == "==" || operator == "!=") && (left == literal{} || right == literal{}) {
			left, right = optional(left), optional(right)
		}
		left = &binary{operator, left, right}
	}
	return left
}

func (p *parser) unary() node {
	switch operator := p.accept("!", "-", "empty"); operator {
	case "":
		return p.postfix()
	case "-":
		return &binary{"-", literal{0}, p.nested(p.unary)}
	case "empty":
		return &function{functions["isEmpty"], []node{optional(p.nested(p.unary))}}
	default:
		return &choice{p.nested(p.unary), literal{false}, literal{true}}
	}
}

func (p *parser) postfix() node {
	for value := p.primary(); ; {
		switch p.accept(".", "[") {
		case "[":
			value = &property{value, p.conditional()}
			p.expect("]")
		case ".":
			if p.tokens[0].kind != wordToken {
				return p.unexpected()
			}
			name := p.next().text
			if p.accept("(") == "" {
				value = &property{value, literal{name}}
			} else {
				value = invoke(value, name, p.arguments(")"))
			}
		default:
			return value
		}
	}
}

func (p *parser) primary() node {
	first := p.tokens[0]
	switch value, isLiteral := literalWords[first.text]; {
	case p.accept("(") != "":
		inner := p.conditional()
		p.expect(")")
		return inner
	case p.accept("[") != "":
		return &function{makeList, p.arguments("]")}
	case first.kind == literalToken:
		return literal{p.next().value}
	case first.operator() != "":
		return p.unexpected()
	case isLiteral:
		p.next()
		return literal{value}
	case slices.Contains(functionPrefixes, first.text) && p.peek(1).text == ":" && p.peek(3).text == "(":
		name := p.peek(2).text
		p.tokens = p.tokens[4:]
		return p.variableFunction(name, p.arguments(")"))
	case first.text == "now" && p.peek(1).text == "(" && p.peek(2).text == ")":
		p.tokens = p.tokens[3:]
		return clock{}
	case p.peek(1).text == "(":
		return p.fail("there is no function %.40q", first.text)
	}
	return identifier(p.next().text)
}

func (p *parser) arguments(closing string) (arguments []node) {
	if p.accept(closing) != "" {
		return nil
	}
	for more := true; more; more = p.accept(",") != "" {
		arguments = append(arguments, p.conditional())
	}
	p.expect(closing)
	return arguments
}

// variableFunction reads "vars:NAME(variable, …)", whose first argument is a variable's name.
func (p *parser) variableFunction(name string, arguments []node) node {
	known, ok := functions[name]
	switch {
	case !ok:
		return p.fail("there is no function vars:%.40s", name)
	case !known.takes(len(arguments) - 1):
		return p.fail("vars:%s does not take %d arguments", name, len(arguments))
	}
	if bare, ok := arguments[0].(identifier); ok {
		arguments[0] = literal{string(bare)}
	}
	arguments[0] = &variable{name: arguments[0]}
	return &function{known, arguments}
}

// optional lets a test for null or emptiness look at a variable that has not been set.
func optional(n node) node {
	if name, ok := n.(identifier); ok && name != execution {
		return &variable{name: literal{string(name)}}
	}
	return n
}

func invoke(of node, name string, arguments []node) node {
	if of == execution && len(arguments) == 1 {
		switch name {
		case "getVariable", "getVariableLocal", "getTransientVariable":
			return &variable{name: arguments[0]}
		case "hasVariable", "hasVariableLocal":
			return &variable{name: arguments[0], exists: true}
		}
	}
	if _, known := methods[name]; !known && len(arguments) == 0 {
		for _, prefix := range []string{"get", "is"} {
			if field, ok := strings.CutPrefix(name, prefix); ok && field != "" && field[0] >= 'A' && field[0] <= 'Z' {
				return &method{of, name, nil, strings.ToLower(field[:1]) + field[1:]}
			}
		}
	}
	return &method{of: of, name: name, arguments: arguments}
}
