package bpmn

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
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
	node, fields := sh.node, httpFields{}
	for _, field := range sh.extensions("field") {
		fields[field.attr("name")] = field
	}
	node.Kind, node.Type, node.Ref = definitions.Task, "http", c.readURL(sh, fields)
	if timeout := c.setting(fields, "requestTimeout"); timeout != "" {
		milliseconds, err := strconv.ParseUint(timeout, 10, 32)
		if node.Timeout = time.Duration(milliseconds) * time.Millisecond; err != nil {
			c.fault(sh.element, "the requestTimeout %.40q is not a number of milliseconds", timeout)
		}
	}
	node.ContinueOnError = isTrue(c.setting(fields, "ignoreException"))
	node.With = append(c.readRequest(fields), c.readStatuses(node, fields)...)
	node.Result = c.readResponse(node.ID, fields)
	// A JSON body is always parsed, and no variable is transient.
	fields.take("saveResponseVariableAsJson")
	fields.take("saveResponseParametersTransient")
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if field, text := fields.take(name); text != "" && !isFalse(text) && (name != "requestBodyEncoding" || !strings.EqualFold(text, "UTF-8")) {
			c.fault(field, "the HTTP field %.80q is not supported", name)
		}
	}
}

func (c *compiler) readURL(sh *shape, fields httpFields) expression.Expr {
	field, text := fields.take("requestUrl")
	field = cmp.Or(field, sh.element)
	template := c.parseTemplate(field, text, true)
	c.check(field, template.EscapeAsURL())
	scheme, _, _ := strings.Cut(strings.ToLower(text), "://")
	if scheme != "http" && scheme != "https" && !hasExpression(text[:min(len(text), 2)]) {
		c.fault(field, "the requestUrl %.200q is not a URL; begin it with http:// or https://", text)
	}
	return simplified(template)
}

func (c *compiler) readRequest(fields httpFields) expression.Object {
	field, method := fields.take("requestMethod")
	with := expression.Object{{Key: "method", Value: c.template(field, cmp.Or(method, "GET"))}}

	var headers expression.Object
	var sendsJSON bool
	field, lines := fields.take("requestHeaders")
	for line := range strings.Lines(lines) {
		name, value, found := strings.Cut(line, ":")
		switch name, value = strings.TrimSpace(name), strings.TrimSpace(value); {
		case found && !hasExpression(name):
			headers = append(headers, expression.Member{Key: name, Value: c.parseTemplate(field, value, true)})
			sendsJSON = sendsJSON || strings.EqualFold(name, "Content-Type") && strings.Contains(value, "json")
		case name != "":
			c.fault(field, `%.80q is not a header; write each on a line, like "Name: ${value}"`, name)
		}
	}
	if headers != nil {
		with = append(with, expression.Member{Key: "headers", Value: headers})
	}
	if field, text := fields.take("requestBody"); text != "" {
		body := c.parseTemplate(field, text, true)
		if sendsJSON || text[0] == '{' || text[0] == '[' {
			escapeAsJSON(body)
		}
		with = append(with, expression.Member{Key: "body", Value: body})
	}
	return with
}

// escapeAsJSON keeps each value of a body within its string, or makes it one JSON value.
func escapeAsJSON(body *expression.Template) {
	var inString, escaped bool
	for i := range body.Parts {
		part := &body.Parts[i]
		for _, r := range part.Text {
			inString = inString != (r == '"' && !escaped)
			escaped = r == '\\' && !escaped
		}
		quoted := inString
		part.Escape = func(value string) (string, error) {
			encoded, err := json.Marshal(value)
			switch {
			case quoted:
				return string(encoded[1 : len(encoded)-1]), err
			case value == "":
				return "null", nil
			case json.Valid([]byte(value)):
				return value, nil
			}
			return string(encoded), err
		}
	}
}
