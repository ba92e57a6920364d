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

var statusPattern = regexp.MustCompile(`^[345](\d\d|XX)$`)

// A statusList holds statuses like 404 and classes like 5XX.
type statusList []string

func (l statusList) has(status int) bool {
	return status >= http.StatusBadRequest && (slices.Contains(l, strconv.Itoa(status)) || slices.Contains(l, strconv.Itoa(status/100)+"XX"))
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

// readStatuses gives handled statuses codes like HTTP404, and returns the option that keeps them and others from failing.
// A task that does not say which statuses fail has all the others fail, as any http node does.
func (c *compiler) readStatuses(node *definitions.Node, fields httpFields) expression.Object {
	handled, failing := c.statuses(fields, "handleStatusCodes"), c.statuses(fields, "failStatusCodes")
	node.Classify = func(output any) string {
		if status, _ := asObject(output)["status"].(int); handled.has(status) {
			return "HTTP" + strconv.Itoa(status)
		}
		return ""
	}
	var accepted []any
	for status := http.StatusBadRequest; status < 600; status++ {
		if handled.has(status) || !failing.has(status) && (len(failing) > 0 || node.ContinueOnError) {
			accepted = append(accepted, status)
		}
	}
	if accepted == nil {
		return nil
	}
	return expression.Object{{Key: "accept", Value: expression.Constant{Value: accepted}}}
}

func (c *compiler) readResponse(id string, fields httpFields) expression.Expr {
	prefix := cmp.Or(c.setting(fields, "resultVariablePrefix"), id)
	body := cmp.Or(c.setting(fields, "responseVariableName"), prefix+"ResponseBody")
	whole := isTrue(c.setting(fields, "saveResponseParameters"))
	return expression.Func(func(scope expression.Scope) (any, error) {
		response := asObject(scope.Value("output"))
		if failure, ignored := response["error"]; ignored {
			return map[string]any{prefix + "ErrorMessage": failure}, nil
		}
		vars := map[string]any{body: response["body"]}
		if whole {
			status, _ := response["status"].(int)
			vars[prefix+"ResponseStatusCode"], vars[prefix+"ResponseReason"] = response["status"], http.StatusText(status)
			vars[prefix+"ResponseHeaders"] = response["headers"]
		}
		return vars, nil
	})
}
