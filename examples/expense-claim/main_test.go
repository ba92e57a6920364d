package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

var forms = []string{"claim.yaml", "claim.bpmn"}

func TestAClaimIsBookedOnceThroughAFailureAndARestart(t *testing.T) {
	for _, file := range forms {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
			defer cancel()
			var printed strings.Builder
			require.NoError(t, run(ctx, file, log.New(&printed, "", 0)))
			require.Regexp(t, `^`+file+`
C-7 is submitted; it had a run already: false
C-7 is submitted; it had a run already: true
manager-1 approves C-7: Approve the claim
controller-1 approves C-7: Review a large claim
ledger: books C-7: 7200, approved: true
ledger: answers 503
(ledger: C-7 is already booked
ledger: answers 503
)*Braid is restarted
ledger: C-7 is already booked
the run is completed
`, printed.String())
		})
	}
}

func TestBothFormsDecideAlike(t *testing.T) {
	t.Parallel()
	b, books := testbed.Start(t, engine.Config{}), startLedger(log.New(io.Discard, "", 0))
	defer books.Close()
	for _, file := range forms {
		source, err := files.ReadFile(file)
		require.NoError(t, err)
		flow := b.MustDeploy(strings.ReplaceAll(string(source), "https://ledger.example.com", books.URL))
		for _, c := range []struct {
			amount    float64
			decisions []bool
			booked    string
		}{
			{5000, []bool{true}, "{5000 true}"},
			{80, []bool{false}, "{80 false}"},
			{5000.01, []bool{true, true}, "{5000.01 true}"},
			{9000, []bool{true, false}, "{9000 false}"},
			{9000, []bool{false}, "{9000 false}"},
		} {
			books.booked.Clear()
			id := b.MustStart(flow, map[string]any{"claim": "C-1", "amount": c.amount})
			for i, approved := range c.decisions {
				items, _, err := b.Inbox(t.Context(), wire.InboxFilter{Run: id})
				require.NoError(t, err)
				require.Len(t, items, 1)
				require.Equal(t, []string{"manager", "finance"}[i], items[0].Node)
				require.ErrorContains(t, b.CompleteItem(t.Context(), items[0].ID, nil), `"approved" is required`)
				// An approver cannot change the amount.
				require.NoError(t, b.CompleteItem(t.Context(), items[0].ID, map[string]any{"approved": approved, "amount": 1}))
			}
			b.MustEnd(id, wire.Completed)
			var entries []string
			for _, entry := range books.booked.Range {
				entries = append(entries, fmt.Sprint(entry))
			}
			require.Equal(t, []string{c.booked}, entries, file)
		}
	}
}
