package claim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/claim"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

func always(int) bool { return true }
func never(int) bool  { return false }

// flood announces endless tasks of a ref in some partitions, and grants claims until the worker makes no more.
func flood(slots *claim.Slots, ref string, partitions, taskBytes int) []claim.Hold {
	for n := range partitions {
		slots.Note(n, protocol.Normal)
	}
	return grant(slots, ref, taskBytes)
}

func grant(slots *claim.Slots, ref string, taskBytes int) (holds []claim.Hold) {
	task := &wire.Task{With: make([]byte, taskBytes)}
	for {
		bids := slots.Reserve(always, never)
		if bids == [protocol.Partitions]claim.Bid{} {
			return holds
		}
		var claims [protocol.Partitions]protocol.Claim
		for n, bid := range bids {
			slots.Limit(&claims[n], bid)
		}
		for n, bid := range bids {
			allowed := min(claims[n].Max, claims[n].Cap(ref))
			for left := allowed; left > 0; left -= protocol.Slots(task, claims[n].SlotBytes) {
				holds = append(holds, slots.Take(bid, ref, task))
			}
			if allowed > 0 {
				slots.NoteLeft(bid, n, protocol.Normal)
			}
			slots.Withdraw(bid)
		}
	}
}

func withSpare() *claim.Slots {
	slots := claim.NewSlots(1280)
	slots.KeepSpare()
	return slots
}

func TestRefsThatHangLeaveSlotsForTheNext(t *testing.T) {
	for partitions, hosts := range map[int]int{1: 30, protocol.Partitions: 12} {
		slots := withSpare()
		require.Len(t, flood(slots, "first", partitions, 0), 1024)
		require.Greater(t, len(flood(slots, "second", partitions, 0)), 64)
		for n := range hosts {
			require.NotEmpty(t, flood(slots, fmt.Sprint("host-", n), partitions, 0), "after %d more", n)
		}
		require.LessOrEqual(t, slots.Tasks(), 1280)
	}
}

func TestALoneRefFillsAChosenNumberOfSlots(t *testing.T) {
	slots := claim.NewSlots(100)
	holds := flood(slots, "a", 1, 0)
	require.Len(t, holds, 100)
	for _, hold := range holds[1:] {
		slots.Free(hold)
	}
	require.Len(t, flood(slots, "b", 1, 0), 99, "the claim was made before a second ref was known")
	require.Empty(t, flood(slots, "c", 1, 0))
}

func TestLargeParametersTakeSeveralSlots(t *testing.T) {
	slots := withSpare()
	const size = 200 << 10
	held := len(flood(slots, "large", protocol.Partitions, size)) * size
	require.InDelta(t, 32<<20, held, 4<<20)
	require.NotEmpty(t, flood(slots, "small", 1, 0))
}

func TestARefThatFallsUnderItsShareIsClaimedAgain(t *testing.T) {
	slots := withSpare()
	flood(slots, "hangs", 1, 0)
	for _, hold := range flood(slots, "busy", 1, 0) {
		slots.Free(hold)
	}
	require.NotEmpty(t, grant(slots, "busy", 0), "with no new announcement")
}
