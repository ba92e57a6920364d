// Package turn is what every part of the scheduler may know of the entry in hand.
package turn

import (
	"fmt"
	"time"

	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A Turn is the applying of one entry. Only the core writes its fields.
type Turn struct {
	Seq uint64
	// Now is the entry's time, in microseconds since 1970. It never goes back.
	Now   int64
	Actor *wire.Actor
	// ID is the entry's, if it has one, and Request a digest of what the entry asks for.
	ID, Request string
	// Settings are those that the latest owner logged.
	protocol.Settings

	work    int
	decoded map[any]bool
}

// Time is Now as a time.
func (t *Turn) Time() time.Time { return record.Time(t.Now) }

// After returns the time that is a duration from now.
func (t *Turn) After(duration time.Duration) int64 { return t.Now + duration.Microseconds() }

// ActorName is empty if the entry names nobody.
func (t *Turn) ActorName() string {
	if t.Actor == nil {
		return ""
	}
	return t.Actor.Name
}

// Restricted reports whether whoever acts is known, and is no operator.
func (t *Turn) Restricted() bool { return t.Actor != nil && t.Actor.Verified && !t.Actor.Operator }

// CheckValue applies the limits to a value from outside.
func (t *Turn) CheckValue(what string, data []byte) error {
	if len(data) > t.MaxValue {
		return fmt.Errorf("%s is %d bytes, and the limit is %d", what, len(data), t.MaxValue)
	}
	if err := jsonvalue.CheckDepth(data); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// Contain keeps a fault in the rules, or damage to a run, from stopping the partition. A read that failed still voids the batch.
func Contain(work func()) (fault *wire.Error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case state.Failure:
			panic(cause)
		case *state.Damage:
			fault = wire.Errorf(wire.Conflict, "the run is set aside: %v", cause)
		default:
			fault = wire.Errorf(wire.Internal, "internal error: %v", cause)
		}
	}()
	work()
	return nil
}
