// Package call holds what the executors of http and mq nodes have in common.
package call

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/braidflow/braid/executors"
)

// Callback is the mode in which a service reports back later.
const Callback = "callback"

// Headers that Braid sets.
const (
	HeaderKey     = "Idempotency-Key"
	HeaderTrace   = "traceparent"
	HeaderType    = "Content-Type"
	HeaderToken   = "Braid-Task-Token"
	HeaderURL     = "Braid-Callback-Url"
	HeaderFailURL = "Braid-Callback-Fail-Url"
)

// Options are the keys of "with" that both types have.
type Options struct {
	Mode       string                     `json:"mode"`
	Connection string                     `json:"connection"`
	Headers    map[string]json.RawMessage `json:"headers"`
	Body       json.RawMessage            `json:"body"`
}

// Decode reads a task's "with". A key that options lacks is an error.
func Decode(task *executors.Task, options any) error {
	if len(task.With) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(task.With))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(options)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		key := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		return Invalid("%s cannot be a JSON %s", strings.TrimSuffix("with."+key, "."), mismatch.Value)
	}
	if err != nil {
		return Invalid("with: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// Invalid is a fault of the task, which no other attempt would mend.
func Invalid(format string, args ...any) error {
	return executors.Permanent(fmt.Errorf(format, args...))
}

// Headers have one value for each name.
type Headers map[string]string

// Get ignores the case of the name.
func (h Headers) Get(name string) string {
	for key, value := range h {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// Set replaces a header, whatever the case of its name.
func (h Headers) Set(name, value string) {
	maps.DeleteFunc(h, func(key, _ string) bool { return strings.EqualFold(key, name) })
	h[name] = value
}

// Default sets a header that the node has not.
func (h Headers) Default(name, value string) {
	if value != "" && h.Get(name) == "" {
		h[name] = value
	}
}

// AllHeaders returns the node's headers and Braid's.
func (o *Options) AllHeaders(ctx context.Context, task *executors.Task, publicURL string) (Headers, error) {
	headers := Headers{}
	for name, raw := range o.Headers {
		values := Texts(raw)
		value := strings.Join(values, ", ")
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, Invalid("%q cannot be the name of a header", name)
		case strings.HasPrefix(strings.ToLower(name), "braid-"):
			return nil, Invalid("the header %s is Braid's own", name)
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, Invalid("the header %s holds a line break or another control character", name)
		case len(values) > 0:
			headers[name] = value
		}
	}
	headers.Default(HeaderKey, task.Key)
	headers.Default(HeaderTrace, executors.Traceparent(ctx))
	headers["Braid-Run"] = task.Run
	headers["Braid-Attempt"] = strconv.Itoa(task.Attempt)
	if o.Mode == Callback {
		headers[HeaderToken] = task.Token
		if publicURL != "" {
			routes := strings.TrimRight(publicURL, "/") + "/v1/tasks/"
			headers[HeaderURL] = routes + "complete"
			headers[HeaderFailURL] = routes + "fail"
		}
	}
	return headers, nil
}
