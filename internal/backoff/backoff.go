// Package backoff paces work that is tried again.
package backoff

import (
	"context"
	"time"
)

// A Backoff is a series of pauses, each twice the one before, from First up to Last.
type Backoff struct {
	First, Last time.Duration
	pause       time.Duration
}

// Next returns the next pause, for a caller that waits on more than a context.
func (b *Backoff) Next() time.Duration {
	b.pause = min(max(2*b.pause, b.First), b.Last)
	return b.pause
}

// Wait makes the next pause. It reports false if the context ends first.
func (b *Backoff) Wait(ctx context.Context) bool { return Sleep(ctx, b.Next()) }

// Reset begins the series again.
func (b *Backoff) Reset() { b.pause = 0 }

// Sleep makes one pause. It reports false if the context ends first.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
