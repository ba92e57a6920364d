package client

import (
	"context"
	"crypto/sha256"
	"sync/atomic"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

type (
	actorKey       struct{}
	traceKey       struct{}
	idempotencyUse struct{}
)

// WithActor names who acts, for the history and for human tasks.
func WithActor(ctx context.Context, actor wire.Actor) context.Context {
	return context.WithValue(ctx, actorKey{}, &actor)
}

// WithTrace gives the runs that a call starts a W3C traceparent.
func WithTrace(ctx context.Context, traceparent string) context.Context {
	return context.WithValue(ctx, traceKey{}, traceparent)
}

// WithIdempotencyKey makes a repeat of a call harmless: it changes nothing, and gets the first answer.
// A key that started a run is remembered as long as the run, and any other for a day. The empty key is none.
//
// The context, with those made from it, serves the first call that asks for a change, and repeats of that call by the
// same actor. Any other change is refused with wire.KeyReused. Reads and reports on tasks ignore the key.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, idempotencyUse{}, &keyUse{key: key})
}

// A keyUse is an idempotency key, and the call that it is bound to.
type keyUse struct {
	key   string
	first atomic.Pointer[keyedCall]
}

type keyedCall struct {
	// action and target describe the call to people.
	action, target string
	digest         [sha256.Size]byte
}

// bindKey gives a context's idempotency key to a call, unless another has it.
// Each method that makes a change calls it once, before the first entry.
func bindKey(ctx context.Context, action, target string, arguments ...any) error {
	use, _ := ctx.Value(idempotencyUse{}).(*keyUse)
	if use == nil || use.key == "" {
		return nil
	}
	encoded, err := protocol.Marshal(append(arguments, actorOf(ctx)))
	if err != nil {
		return wire.Errorf(wire.Invalid, "the request is not valid JSON: %v", err)
	}
	call := keyedCall{action, target, sha256.Sum256(encoded)}
	use.first.CompareAndSwap(nil, &call)
	if first := use.first.Load(); *first != call {
		const format = "the context's idempotency key %.80q was already used for a different call (%s %.80q); " +
			"give each call its own context from WithIdempotencyKey"
		return wire.Errorf(wire.KeyReused, format, use.key, first.action, first.target)
	}
	return nil
}

func keyOf(ctx context.Context) string {
	if use, ok := ctx.Value(idempotencyUse{}).(*keyUse); ok {
		return use.key
	}
	return ""
}

func actorOf(ctx context.Context) *wire.Actor {
	actor, _ := ctx.Value(actorKey{}).(*wire.Actor)
	return actor
}

func traceOf(ctx context.Context) string {
	trace, _ := ctx.Value(traceKey{}).(string)
	return trace
}
