package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
)

const problemType = "application/problem+json"

// A problem is a refusal, as RFC 9457 has it.
type problem struct {
	Title   string             `json:"title"`
	Status  int                `json:"status"`
	Detail  string             `json:"detail" doc:"The cause, for people."`
	Errors  definitions.Faults `json:"errors,omitempty" doc:"The faults of a flow file."`
	Allowed []string           `json:"allowed,omitempty" doc:"The triggers that a state machine would take now."`
}

func refuse(status int, format string, args ...any) *problem {
	return &problem{Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *problem {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

func (p *problem) Error() string             { return p.Detail }
func (p *problem) GetStatus() int            { return p.Status }
func (p *problem) ContentType(string) string { return problemType }

func (p *problem) GetHeaders() http.Header {
	switch p.Status {
	case http.StatusServiceUnavailable:
		return http.Header{"Retry-After": {"1"}}
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {`Bearer realm="braid"`}}
	}
	return nil
}

func (p *problem) write(w http.ResponseWriter) {
	for name, values := range p.GetHeaders() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = writeJSON(w, p)
}

var statusOf = map[wire.Code]int{
	wire.Invalid:     http.StatusUnprocessableEntity,
	wire.KeyReused:   http.StatusUnprocessableEntity,
	wire.NotFound:    http.StatusNotFound,
	wire.Conflict:    http.StatusConflict,
	wire.Forbidden:   http.StatusForbidden,
	wire.TooLarge:    http.StatusRequestEntityTooLarge,
	wire.Busy:        http.StatusServiceUnavailable,
	wire.Unavailable: http.StatusServiceUnavailable,
}

func problemOf(err error) *problem {
	if known, ok := errors.AsType[*problem](err); ok {
		return known
	}
	if faults, ok := errors.AsType[definitions.Faults](err); ok {
		refused := invalid("the file has faults; the first is at %v", faults[:1])
		refused.Errors = faults
		return refused
	}
	if cause, ok := errors.AsType[*wire.Error](err); ok && statusOf[cause.Code] != 0 {
		refused := refuse(statusOf[cause.Code], "%s", cause.Message)
		refused.Allowed = cause.Allowed
		return refused
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return refuse(http.StatusServiceUnavailable, "the call was ended before its answer came")
	}
	return refuse(http.StatusInternalServerError, "%v", err)
}

// reword gives huma's refusals of parameters the shape of all others.
func reword(_ huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	causes := make([]string, len(model.Errors))
	for i, cause := range model.Errors {
		causes[i] = fmt.Sprintf("%.100s: %.300s", cause.Location, strings.TrimPrefix(cause.Message, "invalid value: "))
	}
	return refuse(model.Status, "%s", strings.Join(causes, "; ")), nil
}
