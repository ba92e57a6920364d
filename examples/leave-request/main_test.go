package main

import (
	"log"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARequestIsRefusedRejectedResubmittedAndArchived(t *testing.T) {
	var printed strings.Builder
	require.NoError(t, run(t.Context(), log.New(&printed, "", 0)))
	require.Equal(t, `employee: submit is refused: "submit" is not allowed in the state "draft": the guard data.days > 0 && data.days <= 3 is false; its triggers are: submit
employee: submit → submitted
manager: reject → rejected
employee: resubmit → submitted
manager: approve → approved
clerk: archive → archived

the run is completed: {"days":2,"employee":"employee-1","outcome":"approved"}
`, printed.String())
}
