package engine

import (
	"context"
	"errors"
	"io"
)

// Backup writes a consistent copy of the store, and of the embedded server's streams if it is used.
// Braid may be running only if both NATS and Redis are outside servers.
func Backup(context.Context, Config, io.Writer) error { return errors.ErrUnsupported }

// Restore reads a backup into the store and the NATS server that config names. No scheduler may be running.
func Restore(context.Context, Config, io.Reader) error { return errors.ErrUnsupported }

// Recover lets a store go on with a log that has lost its end. No scheduler may be running.
func Recover(context.Context, Config) error { return errors.ErrUnsupported }
