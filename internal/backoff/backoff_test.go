package backoff

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestPausesDoubleUpToTheLastAndEndWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := Backoff{First: time.Second, Last: 3 * time.Second}
		pause := func() time.Duration {
			began := time.Now()
			require.True(t, b.Wait(t.Context()))
			return time.Since(began) / time.Second
		}
		require.Equal(t, []time.Duration{1, 2, 3, 3}, []time.Duration{pause(), pause(), pause(), pause()})
		b.Reset()
		require.EqualValues(t, 1, pause())

		ended, cancel := context.WithCancel(t.Context())
		cancel()
		require.False(t, b.Wait(ended))
	})
}
