package expression

import (
	"errors"
	"fmt"
	"strings"
)

// A Template is text with expressions and secrets written into it.
type Template struct {
	Parts []Part
}

// A Part is literal text, an expression, or a reference to a secret.
type Part struct {
	Text   string
	Expr   Expr
	Secret string
	// Escape makes the expression's value safe for its place, or refuses it.
	Escape func(string) (string, error)
}

// A SecretAt locates a reference to a secret in a rendered value.
type SecretAt struct {
	Name   string
	Path   []string
	Offset int
}

// SecretText is how a reference reads until the worker fills it in.
func SecretText(name string) string { return "${secrets." + name + "}" }

// ParseTemplate splits text at its ${…}, and compiles each with compile. "$${" is a literal "${".
func ParseTemplate(text string, compile func(source string) (Part, error)) (*Template, error) {
	template := &Template{}
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			template.Parts = append(template.Parts, Part{Text: literal.String()})
			literal.Reset()
		}
	}
	for {
		before, after, found := strings.Cut(text, "${")
		if unescaped, escaped := strings.CutSuffix(before, "$"); found && escaped {
			literal.WriteString(unescaped + "${")
			text = after
			continue
		}
		literal.WriteString(before)
		flush()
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
		template.Parts = append(template.Parts, part)
		text = after[end+1:]
	}
}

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
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}

// Literal returns the template's text if it has no expression or secret.
func (t *Template) Literal() (string, bool) {
	var text strings.Builder
	for _, part := range t.Parts {
		if part.Text == "" {
			return "", false
		}
		text.WriteString(part.Text)
	}
	return text.String(), true
}

// Eval gives a lone expression's value with its type, and text otherwise.
func (t *Template) Eval(scope Scope) (any, error) { return Render(t, scope, nil, nil) }

func (t *Template) render(scope Scope, path []string, secrets *[]SecretAt) (any, error) {
	if len(t.Parts) == 1 && t.Parts[0].Expr != nil {
		return selectOrEval(t.Parts[0].Expr, scope)
	}
	var text strings.Builder
	for _, part := range t.Parts {
		written := part.Text
		switch {
		case part.Secret != "":
			written = SecretText(part.Secret)
			if secrets != nil {
				*secrets = append(*secrets, SecretAt{part.Secret, append([]string(nil), path...), text.Len()})
			}
		case part.Expr != nil:
			var err error
			if written, err = EvalText(part.Expr, scope); err == nil && part.Escape != nil {
				written, err = part.Escape(written)
			}
			if err != nil {
				return nil, err
			}
		}
		if text.Len()+len(written) > MaxAssembled {
			return nil, errTooLarge
		}
		text.WriteString(written)
	}
	return text.String(), nil
}

// EvalKey evaluates what identifies a thing. It is not known if the key has expressions and all of them
// are null: "order-${event.id}" must not stand for every event that lacks an id.
func EvalKey(key Expr, scope Scope) (text string, known bool, err error) {
	if text, err = EvalText(key, scope); err != nil {
		return "", false, err
	}
	switch key := key.(type) {
	case nil, Constant:
		return text, true, nil
	case *Template:
		_, known = key.Literal()
		for i := 0; i < len(key.Parts) && !known; i++ {
			known = key.Parts[i].Expr != nil && !isNull(key.Parts[i].Expr, scope)
		}
		return text, known, nil
	}
	return text, text != "" || !isNull(key, scope), nil
}

func isNull(e Expr, scope Scope) bool {
	value, _ := e.Eval(scope) // it has just succeeded
	return value == nil
}

// An Object builds an object from expressions, in the order given.
type Object []Member

// A Member is one key of an Object.
type Member struct {
	Key   string
	Value Expr
}

// Eval builds the object.
func (o Object) Eval(scope Scope) (any, error) { return Render(o, scope, nil, nil) }

// An Array builds an array from expressions.
type Array []Expr

// Eval builds the array.
func (a Array) Eval(scope Scope) (any, error) { return Render(a, scope, nil, nil) }

// Render evaluates e, and adds to secrets, if it is not nil, where their references stand below path.
func Render(e Expr, scope Scope, path []string, secrets *[]SecretAt) (any, error) {
	var err error
	switch e := e.(type) {
	case nil:
		return nil, nil
	case *Template:
		return e.render(scope, path, secrets)
	case Object:
		object := make(map[string]any, len(e))
		for _, member := range e {
			if object[member.Key], err = Render(member.Value, scope, append(path, member.Key), secrets); err != nil {
				return nil, err
			}
		}
		return object, nil
	case Array:
		array := make([]any, len(e))
		for i, element := range e {
			if array[i], err = Render(element, scope, append(path, fmt.Sprint(i)), secrets); err != nil {
				return nil, err
			}
		}
		return array, nil
	}
	return e.Eval(scope)
}
