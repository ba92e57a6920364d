package main

import (
	"log"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnEventRefreshesTheCustomerThroughOneFailure(t *testing.T) {
	var printed strings.Builder
	require.NoError(t, run(log.New(&printed, "", 0)))
	for _, line := range []string{
		"POST /customers/42/refresh → 503", "POST /customers/42/refresh → 200", `request {"id":42}`,
		"orders   completed at attempt 2", `completed: {"customer":"customer-42","total":150}`,
	} {
		require.Equal(t, 1, strings.Count(printed.String(), line), "%s in:\n%s", line, printed.String())
	}
}
