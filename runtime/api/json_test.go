package api

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/wire"
)

// What the fast parser lets in must be what the standard one would, since that one writes it out again.
func FuzzBothParsersAgree(f *testing.F) {
	for _, seed := range []string{
		`{"input": {"a": [1, -0.5e+3, "\u00e9\n", null, true]}, "key": "k\ud83d\ude00", "version": 2}`, `{"Key": "\ud800"}`, `{"input": 01}`, `{"input": "\x"}`,
		"{\"input\": \"\t\"}", `{"input": [1,]}`, `{"version": 1e2}`, `{"version": 99999999999999999999}`, `null`, "\ufeff{}", "{\x00}\x00",
	} {
		f.Add([]byte(seed))
	}
	s := &Server{config: Config{MaxValue: wire.DefaultMaxValue}}
	f.Fuzz(func(t *testing.T, data []byte) {
		if value, err := s.wholeValue("the event", data); err == nil && value != nil {
			require.True(t, json.Valid(value))
		}
		var got, want start
		if clean, _ := text(data); decode(data, &got) == nil && len(clean) > 0 {
			require.NoError(t, decodeWithCare(clean, &want))
			require.Equal(t, want, got)
		}
	})
}
