package room_test

import (
	"bytes"
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/internal/call"
	"github.com/braidflow/braid/executors/internal/room"
)

var large, small = room.Node{ID: "large"}, room.Node{ID: "small"}

func TestAFullRoomHoldsUpOnlyTheNodeThatFillsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := room.New(1000)
		full, next, other := r.Hold(large), r.Hold(large), r.Hold(small)
		full.Set(1000)
		require.NoError(t, other.Wait(t.Context()))

		ended, cancel := context.WithCancel(t.Context())
		cancel()
		require.ErrorIs(t, next.Wait(ended), context.Canceled)

		done := make(chan error, 1)
		go func() { done <- next.Wait(t.Context()) }()
		synctest.Wait()
		require.Empty(t, done)
		full.Release()
		require.NoError(t, <-done)
	})
}

func TestResultsLargerThanTheRoomAreReadOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const readers, size = 20, 1 << 20
		r := room.New(size / 4)
		read := make(chan *room.Hold, readers)
		for range readers {
			go func() {
				holds := &room.Holds{Result: r.Hold(large)}
				ctx, deadline := new(call.Options).Bound(room.With(t.Context(), holds), &executors.Task{})
				defer deadline.End()
				body := room.Reader(ctx, bytes.NewReader(make([]byte, size)), deadline)
				if n, _ := io.Copy(io.Discard, body); n == size {
					holds.Result.Set(size)
					read <- &holds.Result
				}
			}()
		}
		for range readers {
			time.Sleep(2 * call.DefaultTimeout)
			require.Len(t, read, 1, "the others wait, and do not time out")
			(<-read).Release()
		}
	})
}

func TestOnlyAnAttemptsFirstTransferWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 1 << 20
		r := room.New(size)
		first, second := &room.Holds{Transfer: r.Hold(large)}, &room.Holds{Transfer: r.Hold(large)}
		require.NoError(t, room.Transfer(room.With(t.Context(), first), size))
		done := make(chan error, 2)
		for range 2 {
			go func() { done <- room.Transfer(room.With(t.Context(), second), size) }()
		}
		require.NoError(t, room.Transfer(room.With(t.Context(), first), 2*size))
		synctest.Wait()
		require.Empty(t, done)
		first.Transfer.Release()
		require.NoError(t, <-done)
		require.NoError(t, <-done)
	})
}
