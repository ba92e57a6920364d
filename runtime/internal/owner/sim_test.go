package owner

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/internal/golden"
)

// usualSeeds are enough to reach every feature.
const usualSeeds = 500

var (
	firstSeed   = flag.Uint64("seed", 0, "the simulation's first seed")
	seedCount   = flag.Uint64("seeds", usualSeeds, "how many seeds to simulate")
	logFolder   = flag.String("logs", "", "a folder in which to keep each seed's logs, as golden ones")
	maxFailures = flag.Int64("failures", 10, "stop after this many seeds have failed")
)

// A plantedFault breaks one safeguard around the core, to show that the simulation notices.
// Those inside the core are planted by internal/mutants.
type plantedFault string

const (
	noFence              plantedFault = "the store ignores its fence"
	unacknowledgedOutbox plantedFault = "the outbox does not wait for acknowledgements"
	noRequestIDs         plantedFault = "commands have no ids"
)

// simulate returns what went wrong in the world, if anything did.
func (w *world) simulate() (failure string) {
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
	w.storm(200 + w.random.IntN(800))
	if w.drain(); w.trigger != nil {
		w.trigger.stop()
	}
	w.finish()
	w.checkRuns()
	w.checkLists()
	if w.trigger != nil {
		w.checkTrigger()
	}
	if !w.operated {
		w.checkSlots()
		w.checkRates()
	}
	w.checkReplay()
	w.heal()
	w.checkReusedID()
	w.checkLeaks()
	return ""
}

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	lanes := uint64(runtime.GOMAXPROCS(0))
	var reached sync.Map
	var failures atomic.Int64
	t.Run("seeds", func(t *testing.T) {
		for lane := range lanes {
			t.Run(fmt.Sprint(lane), func(t *testing.T) {
				t.Parallel()
				for seed := *firstSeed + lane; seed < *firstSeed+*seedCount && failures.Load() < *maxFailures; seed += lanes {
					w := newWorld(seed, "")
					if failure := w.simulate(); failure != "" {
						failures.Add(1)
						t.Errorf("-seed %d -seeds 1: %s", seed, failure)
					}
					if *logFolder != "" {
						check(golden.Save(fmt.Sprintf("%s/seed-%d.json.gz", *logFolder, seed), w.logs()))
					}
					for what := range w.reached {
						reached.Store(what, true)
					}
				}
			})
		}
	})
	for _, what := range features {
		if _, ok := reached.Load(what); !ok && *seedCount >= usualSeeds && failures.Load() == 0 {
			t.Errorf("no seed reached %q", what)
		}
	}
}

func TestSimulationCatchesPlantedFaults(t *testing.T) {
	for _, planted := range []plantedFault{noFence, unacknowledgedOutbox, noRequestIDs} {
		t.Run(string(planted), func(t *testing.T) {
			for seed := range uint64(300) {
				if newWorld(seed, planted).simulate() != "" {
					require.Empty(t, newWorld(seed, "").simulate(), "the seed fails without the fault too")
					return
				}
			}
			t.Fatal("no seed noticed")
		})
	}
}
