package yamlflow

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler/escape"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/jsonvalue"
)

// escapeBody keeps each value in its place in a body that is written as text, by the type that the body is sent as.
func (p *parser) escapeBody(node *plan.Node, options section) {
	body := bodyOf(node.With)
	if p.flow.Edition == plan.FirstEdition || body == nil {
		return
	}
	sample := escape.JSONSample(body)
	opens := strings.IndexAny(strings.TrimSpace(sample), "{[") == 0
	isDocument := opens && json.Valid([]byte(sample))
	switch media := mediaType(options.keys["headers"]); {
	case media == "application/x-www-form-urlencoded":
		escape.AsForm(body)
	case media != "" && !strings.HasSuffix(media, "/json") && !strings.HasSuffix(media, "+json"):
	case isDocument:
		escape.AsJSON(body)
		if node.Type == "mq" {
			node.With = verbatim(node.With)
		}
	case opens && media != "" && len(body.Args) > 1:
		p.fault(options.keys["body"], "the body is not JSON in which each ${…} is a value, or stands inside a string; "+
			"write it as a YAML object, or make all of it one ${…}")
	}
}

// bodyOf returns a task's body as a template if it is text, and not one ${…} that gives all of it.
func bodyOf(with *plan.Expr) *plan.Expr {
	var body *plan.Expr
	if with.Is(plan.Constant) {
		body = expression.Constant(jsonvalue.At(constantOf(with), "body"))
	} else {
		body = with.Arg("body")
	}
	switch {
	case body.Is(plan.Text):
		return &plan.Expr{Op: plan.Template, Args: []plan.Arg{{Expr: body}}}
	case body.Is(plan.Template) && (len(body.Args) > 1 || body.Simplified().Fixed()):
		return body
	}
	return nil
}

// verbatim tells the mq executor that the body is JSON already, and no string to be written as JSON.
func verbatim(with *plan.Expr) *plan.Expr {
	const option = "verbatim"
	if with.Is(plan.Constant) {
		fixed, _ := constantOf(with).(map[string]any)
		return expression.Constant(jsonvalue.Merged(fixed, map[string]any{option: true}))
	}
	with.Args = append(with.Args, plan.Arg{Name: option, Expr: expression.Constant(true)})
	return with
}

// mediaType is empty unless the headers fix one. A connection or an expression may still make it JSON.
func mediaType(headers *yaml.Node) string {
	if headers == nil || headers.Kind != yaml.MappingNode {
		return ""
	}
	for i := 0; i+1 < len(headers.Content); i += 2 {
		if strings.EqualFold(headers.Content[i].Value, "Content-Type") {
			written, _, _ := strings.Cut(headers.Content[i+1].Value, ";")
			if !strings.Contains(written, "${") {
				return strings.ToLower(strings.TrimSpace(written))
			}
		}
	}
	return ""
}
