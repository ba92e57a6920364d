package expression

import (
	"slices"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// A SecretAt locates a reference to a secret in a rendered value.
type SecretAt struct {
	Name   string
	Path   []string
	Offset int
}

func renderTemplate(template *plan.Expr, scope Scope, path []string, secrets *[]SecretAt) (any, error) {
	if len(template.Args) == 1 && template.Args[0].Expr.Is(plan.Code) {
		return selectOrRun(template.Args[0].Expr, scope)
	}
	var text strings.Builder
	for _, part := range template.Args {
		if part.Expr.Is(plan.Secret) && secrets != nil {
			*secrets = append(*secrets, SecretAt{part.Expr.Text, slices.Clone(path), text.Len()})
		}
		written, err := renderPart(part, scope)
		if err != nil {
			return nil, err
		}
		if text.Len()+len(written) > jsonvalue.MaxAssembled {
			return nil, jsonvalue.ErrTooLarge
		}
		text.WriteString(written)
	}
	return text.String(), nil
}

func renderPart(part plan.Arg, scope Scope) (string, error) {
	if part.Expr.Is(plan.Secret) {
		// This is how a reference reads until the worker fills it in.
		return "${secrets." + part.Expr.Text + "}", nil
	}
	written, err := Text(part.Expr, scope)
	if err != nil || !part.Expr.Is(plan.Code) {
		return written, err
	}
	return escape(part.Escape, written)
}
