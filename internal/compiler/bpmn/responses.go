package bpmn

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
)

// These say what an HTTP task makes of its response.

var statusPattern = regexp.MustCompile(`^[345](\d\d|XX)$`)

// A statusList holds statuses like 404 and classes like 5XX.
type statusList []string

func (l statusList) has(status int) bool {
	class := strconv.Itoa(status/100) + "XX"
	return status >= http.StatusBadRequest && (slices.Contains(l, strconv.Itoa(status)) || slices.Contains(l, class))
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
func (c *compiler) readStatuses(node *plan.Node, fields httpFields) []plan.Arg {
	handled := c.statuses(fields, "handleStatusCodes")
	failing := c.statuses(fields, "failStatusCodes")
	var accepted, thrown []any
	for status := http.StatusBadRequest; status < 600; status++ {
		if handled.has(status) {
			thrown = append(thrown, status)
		}
		if handled.has(status) || !failing.has(status) && (len(failing) > 0 || node.ErrorAsOutput) {
			accepted = append(accepted, status)
		}
	}
	if thrown != nil {
		node.ErrorCode = call("httpError", args{"handled": expression.Constant(thrown)})
	}
	if accepted == nil {
		return nil
	}
	return []plan.Arg{{Name: "accept", Expr: expression.Constant(accepted)}}
}

func (c *compiler) readResponse(id string, fields httpFields) *plan.Expr {
	prefix := cmp.Or(c.setting(fields, "resultVariablePrefix"), id)
	body := cmp.Or(c.setting(fields, "responseVariableName"), prefix+"ResponseBody")
	whole := isTrue(c.setting(fields, "saveResponseParameters"))
	return call("httpResult", args{
		"prefix": plan.Literal(prefix),
		"body":   plan.Literal(body),
		"whole":  expression.Constant(whole),
	})
}
