// Package record defines how a run is stored: in MessagePack, apart from a Page. Each other part of the
// scheduler defines its own records in the same way.
//
// Tags are the stored names: they never change, and a new field's zero value must mean what older
// records meant. Times are microseconds since 1970, and 0 is never.
package record

import (
	"slices"
	"time"

	"github.com/braidflow/braid/internal/protocol"
)

// Limits of the texts that are stored, in bytes.
const (
	MaxError = 4096
	MaxKey   = 1024
)

// Time converts a stored time.
func Time(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

// Duration converts a stored duration.
func Duration(micros int64) time.Duration { return time.Duration(micros) * time.Microsecond }

// Trimmed makes an empty list nil, which is how it would come back from the store.
func Trimmed[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

// Without removes the elements that meet a condition, and trims the list.
func Without[T any](list []T, drop func(T) bool) []T { return Trimmed(slices.DeleteFunc(list, drop)) }

// Shorten cuts the end off a text that is longer than a limit.
func Shorten(text string, limit int) string { return protocol.Shorten(text, limit, 0) }

// Change is what a count gains when a fact about one of the counted turns from was to is.
func Change(was, is bool) int {
	switch {
	case was == is:
		return 0
	case is:
		return 1
	}
	return -1
}
