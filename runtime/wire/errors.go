package wire

import "fmt"

// A Code classifies a refusal. Test for one with errors.Is(err, wire.NotFound).
type Code string

// The kinds of refusal.
const (
	Invalid   Code = "invalid"
	NotFound  Code = "not_found"
	Conflict  Code = "conflict"
	Forbidden Code = "forbidden"
	TooLarge  Code = "too_large"
	// KeyReused means that an idempotency key was first used for a different request.
	KeyReused Code = "key_reused"
	// Busy means that the answer depends on work still running: ask again.
	Busy Code = "busy"
	// Unavailable means that a server is down, full or overloaded: try again later.
	Unavailable Code = "unavailable"
	// Internal is a fault in Braid.
	Internal Code = "internal"
)

func (c Code) Error() string { return string(c) }

// An Error is a refusal with its cause.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Soon marks a conflict that work now running is about to end.
	Soon bool `json:"soon,omitempty"`
	// Allowed lists the triggers that a state machine would take now.
	Allowed []string `json:"allowed,omitempty"`
}

// Errorf builds a refusal.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Code }
