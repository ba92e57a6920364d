package bpmn

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler/escape"
)

// httpFields are the fields of Flowable's HTTP task, each of which is taken out as it is read.
type httpFields map[string]*element

func (f httpFields) take(name string) (*element, string) {
	field := f[name]
	delete(f, name)
	text, _ := fieldText(field)
	return field, text
}

// setting takes a field that is needed before any run.
func (c *compiler) setting(f httpFields, name string) string {
	field, text := f.take(name)
	if hasExpression(text) {
		c.fault(field, "the field %q cannot hold an expression", name)
	}
	return text
}

func (c *compiler) readHTTP(sh *shape) {
	node := sh.node
	fields := httpFields{}
	for _, field := range sh.extensions("field") {
		fields[field.attr("name")] = field
	}
	node.Kind = plan.Task
	node.Type = "http"
	node.Ref = c.readURL(sh, fields)
	if timeout := c.setting(fields, "requestTimeout"); timeout != "" {
		milliseconds, err := strconv.ParseUint(timeout, 10, 32)
		node.Timeout = time.Duration(milliseconds) * time.Millisecond
		if err != nil {
			c.fault(sh.element, "the requestTimeout %.40q is not a number of milliseconds", timeout)
		}
	}
	node.ErrorAsOutput = isTrue(c.setting(fields, "ignoreException"))
	node.With = plan.ObjectOf(append(c.readRequest(fields), c.readStatuses(node, fields)...)...)
	node.Result = c.readResponse(node.ID, fields)
	// A JSON body is always parsed, and no variable is transient.
	fields.take("saveResponseVariableAsJson")
	fields.take("saveResponseParametersTransient")
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field, text := fields.take(name)
		isDefault := text == "" || isFalse(text) || name == "requestBodyEncoding" && strings.EqualFold(text, "UTF-8")
		if !isDefault {
			c.fault(field, "the HTTP field %.80q is not supported", name)
		}
	}
}

func (c *compiler) readURL(sh *shape, fields httpFields) *plan.Expr {
	field, text := fields.take("requestUrl")
	field = cmp.Or(field, sh.element)
	template := c.parseTemplate(field, text, true)
	c.check(field, escape.AsURL(template))
	scheme, _, _ := strings.Cut(strings.ToLower(text), "://")
	if scheme != "http" && scheme != "https" && !hasExpression(text[:min(len(text), 2)]) {
		c.fault(field, "the requestUrl %.200q is not a URL; begin it with http:// or https://", text)
	}
	return template.Simplified()
}

func (c *compiler) readRequest(fields httpFields) []plan.Arg {
	field, method := fields.take("requestMethod")
	with := []plan.Arg{{Name: "method", Expr: c.template(field, cmp.Or(method, "GET"))}}

	var headers []plan.Arg
	var sendsJSON bool
	field, lines := fields.take("requestHeaders")
	for line := range strings.Lines(lines) {
		name, value, found := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		value = strings.TrimSpace(value)
		switch {
		case found && !hasExpression(name):
			headers = append(headers, plan.Arg{Name: name, Expr: c.parseTemplate(field, value, true)})
			sendsJSON = sendsJSON || strings.EqualFold(name, "Content-Type") && strings.Contains(value, "json")
		case name != "":
			c.fault(field, `%.80q is not a header; write each on a line, like "Name: ${value}"`, name)
		}
	}
	if headers != nil {
		with = append(with, plan.Arg{Name: "headers", Expr: plan.ObjectOf(headers...)})
	}
	if field, text := fields.take("requestBody"); text != "" {
		body := c.parseTemplate(field, text, true)
		if sendsJSON || text[0] == '{' || text[0] == '[' {
			escape.AsJSON(body)
		}
		with = append(with, plan.Arg{Name: "body", Expr: body})
	}
	return with
}
