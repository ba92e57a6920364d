package call_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/internal/call"
)

// slow takes a time for each byte.
type slow struct {
	io.Reader
	each time.Duration
}

func (s slow) Read(into []byte) (int, error) {
	time.Sleep(s.each)
	return iotest.OneByteReader(s.Reader).Read(into)
}

func TestTheDefaultTimeoutCountsFromTheLastProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, deadline := new(call.Options).Bound(t.Context(), &executors.Task{})
		defer deadline.End()
		const text, almost = "many bytes", call.DefaultTimeout - time.Second
		slowStore := io.NopCloser(slow{strings.NewReader(text), time.Hour})
		_, err := io.Copy(io.Discard, slow{deadline.Sending(slowStore), almost})
		require.NoError(t, err)
		_, err = io.Copy(io.Discard, deadline.Receiving(slow{strings.NewReader(text), almost}))
		require.NoError(t, err)
		require.NoError(t, ctx.Err())

		_, _ = io.Copy(io.Discard, deadline.Receiving(slow{strings.NewReader(""), 2 * almost}))
		require.ErrorContains(t, context.Cause(ctx), "no answer came within 30s")
	})
}
