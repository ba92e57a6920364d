package bpmn

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/expression"
)

// These say what an HTTP task makes of its response.

var (
	statusPattern = regexp.MustCompile(`^[345](\d\d|XX)$`)
	// refusalPattern matches the http executor's error for a response: "GET host: 404 Not Found".
	refusalPattern = regexp.MustCompile(`^\S+ \S+: ([45]\d\d)\b`)
)

// A statusList holds statuses like 404 and classes like 5XX.
type statusList []string

func (l statusList) has(status string) bool {
	return slices.Contains(l, status) || slices.Contains(l, status[:1]+"XX")
}

func (c *compiler) statuses(fields httpFields, name string) statusList {
	field, text := fields.take(name)
	statuses := strings.Fields(strings.ReplaceAll(strings.ToUpper(text), ",", " "))
	for _, status := range statuses {
		if !statusPattern.MatchString(status) {
			c.fault(field, "%s can list statuses from 300 to 599 and classes like 4XX, but not %.40q", name, status)
		}
	}
	return statuses
}

// readStatuses gives handled statuses codes like HTTP404, and returns the option that lets others pass.
// A task that does not say which statuses fail has them all fail, as any http node does.
func (c *compiler) readStatuses(node *definitions.Node, fields httpFields) expression.Object {
	handled, failing := c.statuses(fields, "handleStatusCodes"), c.statuses(fields, "failStatusCodes")
	node.Classify = func(message string) string {
		if found := refusalPattern.FindStringSubmatch(message); found != nil && handled.has(found[1]) {
			return "HTTP" + found[1]
		}
		return ""
	}
	if len(failing) == 0 && !node.ContinueOnError {
		return nil
	}
	accepted := []any{}
	for status := http.StatusBadRequest; status < 600; status++ {
		if text := strconv.Itoa(status); !handled.has(text) && !failing.has(text) {
			accepted = append(accepted, status)
		}
	}
	return expression.Object{{Key: "accept", Value: expression.Constant{Value: accepted}}}
}

func (c *compiler) readResponse(id string, fields httpFields) expression.Expr {
	prefix := cmp.Or(c.setting(fields, "resultVariablePrefix"), id)
	body := cmp.Or(c.setting(fields, "responseVariableName"), prefix+"ResponseBody")
	whole := isTrue(c.setting(fields, "saveResponseParameters"))
	return expression.Func(func(scope expression.Scope) (any, error) {
		response := asObject(scope.Value("output"))
		vars := map[string]any{body: response["body"]}
		if whole {
			status, _ := response["status"].(int)
			vars[prefix+"ResponseStatusCode"], vars[prefix+"ResponseReason"] = response["status"], http.StatusText(status)
			vars[prefix+"ResponseHeaders"] = response["headers"]
		}
		return vars, nil
	})
}
