//go:build linux

package main

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWaitingDiamondTakesUnder2KBOfRedis(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), "waiting", options{runs: 5000}, t.TempDir(), &out))
	found := regexp.MustCompile(`Redis (\d+)`).FindStringSubmatch(out.String())
	require.NotNil(t, found, out.String())
	bytes, _ := strconv.Atoi(found[1])
	require.Less(t, bytes, 2000)
	require.Greater(t, bytes, 200)
}
