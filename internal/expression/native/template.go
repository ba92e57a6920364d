package native

import (
	"errors"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
)

func closingBrace(text string) int {
	var quote byte
	for i, depth := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			} else if c == '\\' && quote != '`' {
				i++
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}':
			depth--
			if depth < 0 {
				return i
			}
		}
	}
	return -1
}

// ParseTemplate splits text at its ${…}, and makes a part of each with compile. "$${" is a literal "${".
func ParseTemplate(text string, compile func(source string) (*plan.Expr, error)) (*plan.Expr, error) {
	template := &plan.Expr{Op: plan.Template}
	var literal strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		if unescaped, escaped := strings.CutSuffix(before, "$"); found && escaped {
			literal.WriteString(unescaped + "${")
			text = after
			continue
		}
		literal.WriteString(before)
		if literal.Len() > 0 {
			template.Args = append(template.Args, plan.Arg{Expr: plan.Literal(literal.String())})
			literal.Reset()
		}
		if !found {
			return template, nil
		}
		end := closingBrace(after)
		if end < 0 {
			return nil, errors.New(`"${" has no closing "}"; write "$${" for the characters themselves`)
		}
		part, err := compile(strings.TrimSpace(after[:end]))
		if err != nil {
			return nil, err
		}
		template.Args = append(template.Args, plan.Arg{Expr: part})
		text = after[end+1:]
	}
}
