package terminal

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const hostile = "a\x1b[2J\r\n\u009b31m\u202e\x7f\u2028客户"

func TestLineEscapesWhatActsOnATerminal(t *testing.T) {
	require.Equal(t, `a\u001b[2J\u000d\n\u009b31m\u202e\u007f\u2028客户`, Line(hostile))
	require.Equal(t, "\ufffd", Line("\x9b"))
}

func TestJSONIsEscapedAndKeepsItsMeaning(t *testing.T) {
	var out strings.Builder
	New(&out).JSON(map[string]any{"text": hostile, "id": json.RawMessage("9007199254740993")})
	require.Equal(t, Lines(out.String()), out.String())
	var decoded struct {
		Text string
		ID   int64
	}
	require.NoError(t, json.Unmarshal([]byte(out.String()), &decoded))
	require.Equal(t, hostile, decoded.Text)
	require.EqualValues(t, 9007199254740993, decoded.ID)
}

func TestAlignCountsColumnsNotBytes(t *testing.T) {
	require.Equal(t, []string{"客户  ok", `a\n   failed`}, Align([][]string{{"客户", "ok"}, {"a\n", "failed"}}))
}
