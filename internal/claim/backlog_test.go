package claim_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/claim"
	"github.com/braidflow/braid/internal/protocol"
)

type shares = [protocol.Partitions]int

// backlogOf has tasks of these priorities in the first partitions.
func backlogOf(priorities ...protocol.Priority) *claim.Backlog {
	b := &claim.Backlog{}
	for n, priority := range priorities {
		b.Note(n, priority)
	}
	return b
}

func serve(b *claim.Backlog, rounds, free int) (total shares) {
	for range rounds {
		for n, slots := range b.Share(free, b.Waiting) {
			total[n] += slots
		}
	}
	return total
}

func TestSlotsAreSharedByPriority(t *testing.T) {
	for _, free := range []int{1, 21, 210} {
		b := backlogOf(protocol.Low, protocol.High, protocol.Normal)
		require.Equal(t, shares{10, 160, 40}, serve(b, 210/free, free), "%d at a time", free)
	}
}

func TestNothingIsSharedWithoutSlotsOrTasks(t *testing.T) {
	require.Zero(t, serve(backlogOf(), 1, 5))
	require.Zero(t, serve(backlogOf(protocol.Normal), 1, -1))
}

func TestAnIdlePartitionSavesUpNoTurns(t *testing.T) {
	b := backlogOf(protocol.Normal)
	serve(b, 100, 1)
	b.Note(1, protocol.Normal)
	require.Equal(t, shares{5, 5}, serve(b, 10, 1))
}

func TestAnOldAnswerDoesNotUndoANewerAnnouncement(t *testing.T) {
	b := backlogOf(protocol.Normal)
	sent := b.Version(0)
	b.Note(0, protocol.Normal)
	b.Update(0, sent, "job", &protocol.Exchanged{})
	require.True(t, b.Any())
	b.Update(0, b.Version(0), "job", &protocol.Exchanged{})
	require.False(t, b.Any())
}

func TestOnlyAnAnswerLowersAPriority(t *testing.T) {
	b := backlogOf(protocol.High, protocol.Low)
	b.Note(0, protocol.Low)
	require.Equal(t, shares{16, 1}, serve(b, 1, 17))
	b.Update(0, b.Version(0), "job", &protocol.Exchanged{Backlog: map[string]protocol.Priority{"job": protocol.Low}})
	require.Equal(t, shares{8, 8}, serve(b, 1, 16))
}

func TestSharingAllocatesNothing(t *testing.T) {
	b := backlogOf(protocol.Low, protocol.High, protocol.Normal)
	require.Zero(t, testing.AllocsPerRun(10, func() { b.Share(100, b.Waiting) }))
}
