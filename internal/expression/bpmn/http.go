package bpmn

import (
	"net/http"
	"slices"
	"strconv"
)

// httpError gives a handled status a code like HTTP404.
func (c call) httpError() (any, error) {
	status, _ := c.output()["status"].(int)
	if !slices.Contains(fixed[[]any](c, "handled"), any(status)) {
		return nil, nil
	}
	return "HTTP" + strconv.Itoa(status), nil
}

// httpResult keeps a response's body in a variable, and with whole, its status and headers too.
func (c call) httpResult() (any, error) {
	response := c.output()
	prefix := fixed[string](c, "prefix")
	if failure, ignored := response["error"]; ignored {
		return map[string]any{prefix + "ErrorMessage": failure}, nil
	}
	vars := map[string]any{fixed[string](c, "body"): response["body"]}
	if fixed[bool](c, "whole") {
		status, _ := response["status"].(int)
		vars[prefix+"ResponseStatusCode"] = response["status"]
		vars[prefix+"ResponseReason"] = http.StatusText(status)
		vars[prefix+"ResponseHeaders"] = response["headers"]
	}
	return vars, nil
}
