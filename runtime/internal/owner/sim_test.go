package owner

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/scheduler"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the simulation's first seed")
	seedCount = flag.Uint64("seeds", 300, "how many seeds to simulate")
)

// A plantedFault breaks one safeguard around the core, to show that the simulation notices.
// Those inside the core are planted by internal/mutants.
type plantedFault string

const (
	noFence              plantedFault = "the store ignores its fence"
	unacknowledgedOutbox plantedFault = "the outbox does not wait for acknowledgements"
	noRequestIDs         plantedFault = "commands have no ids"
)

func openCore(partition int, l *ledger, log journal) (*scheduler.Core, error) {
	return scheduler.Open(partition, reader{context.Background(), l, log})
}

// simulate returns what went wrong in one seed's world, if anything did.
func simulate(seed uint64, planted plantedFault) (failure string) {
	w := newWorld(seed, planted)
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case violation:
			failure = string(cause)
		default:
			failure = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	w.setUp()
	w.storm(200+w.random.IntN(800), w.act)
	w.finish()
	w.checkRuns()
	if w.limit > 0 && !w.operated {
		w.checkSlots()
	}
	w.checkReplay()
	w.heal()
	w.checkLeaks()
	return ""
}

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	lanes := uint64(runtime.GOMAXPROCS(0))
	t.Run("seeds", func(t *testing.T) {
		for lane := range lanes {
			t.Run(fmt.Sprint(lane), func(t *testing.T) {
				t.Parallel()
				failures := 0
				for seed := *firstSeed + lane; seed < *firstSeed+*seedCount && failures < 5; seed += lanes {
					if failure := simulate(seed, ""); failure != "" {
						failures++
						t.Errorf("-seed %d -seeds 1: %s", seed, failure)
					}
				}
			})
		}
	})
}

func TestSimulationCatchesPlantedFaults(t *testing.T) {
	for _, planted := range []plantedFault{noFence, unacknowledgedOutbox, noRequestIDs} {
		t.Run(string(planted), func(t *testing.T) {
			for seed := range uint64(300) {
				if simulate(seed, planted) != "" {
					require.Empty(t, simulate(seed, ""), "the seed fails without the fault too")
					return
				}
			}
			t.Fatal("no seed noticed")
		})
	}
}

func TestRareCases(t *testing.T) {
	for what, seed := range map[string]uint64{
		"a detour from the last instance of a task":  3431,
		"a store that went back lacks a cached page": 8646,
		"a store that went back lacks a queue's row": 31591,
		"many children share a rate":                 95347,
	} {
		require.Empty(t, simulate(seed, ""), what)
	}
}
