package owner

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

// Each item takes over a third of a turn's budget.
const costlyFlow = `{flow: f, nodes: {a: {type: set, foreach: "${1..input.n}", with: {n: "${count(1..input.passes, # > item)}"}}}}`

func newCostlyWard(t *testing.T) *ward {
	w := &ward{world: newWorld(1, ""), t: t}
	w.script = &script{}
	w.deploy("f", []byte(costlyFlow))
	w.drain()
	w.p = w.partitionOf("f")
	return w
}

// turn applies one entry, and nothing that follows from it.
func (w *ward) turn(entry *protocol.Entry) {
	w.p.owners[0].append(entry)
	w.p.owners[0].applyBatch()
}

func (w *ward) startAll(inputs ...string) (runs []string) {
	entry := &protocol.Entry{}
	for _, input := range inputs {
		runs = append(runs, w.runID("f"))
		entry.Starts = append(entry.Starts, protocol.Start{Run: runs[len(runs)-1], Flow: "f", Input: wire.JSON(input)})
	}
	w.turn(entry)
	return runs
}

func (w *ward) itemsDone(run string) int {
	if items := w.get(run).Nodes["a"].Items; items != nil {
		return items.Done
	}
	return 0
}

const costly, cheap = `{"n": 50, "passes": 3000}`, `{"n": 2, "passes": 2}`

func TestCostlyRunsTakeTurnsAndLetOthersPass(t *testing.T) {
	w := newCostlyWard(t)
	runs := w.startAll(costly, costly, cheap)
	require.Equal(t, wire.Completed, w.get(runs[2]).Status, "a cheap run passes costly ones in the same entry")

	for tick := range 4 {
		before := []int{w.itemsDone(runs[0]), w.itemsDone(runs[1])}
		w.turn(&protocol.Entry{Tick: true})
		require.InDelta(t, 2, w.itemsDone(runs[tick%2])-before[tick%2], 1)
		require.Equal(t, before[1-tick%2], w.itemsDone(runs[1-tick%2]))
	}

	w.turn(&protocol.Entry{Command: &protocol.Command{Command: wire.Command{Action: wire.Cancel, Run: runs[0]}}})
	require.Equal(t, wire.Cancelled, w.get(runs[0]).Status)
	w.drain()
	require.Equal(t, wire.Completed, w.get(runs[1]).Status)
}

func TestABatchEndsOnceItHasDoneEnough(t *testing.T) {
	w := newCostlyWard(t)
	for range 20 {
		w.p.owners[0].append(&protocol.Entry{Starts: []protocol.Start{{Run: w.runID("f"), Flow: "f", Input: wire.JSON(costly)}}})
	}
	l := w.p.reader()
	batch := must(l.Apply(w.p.log.read(l.Head().Position, 20)))
	require.Less(t, len(batch.Deliveries), 5)
	require.Len(t, batch.Rest, 20-len(batch.Deliveries))
	require.Equal(t, batch.Rest[0].Seq-1, l.Head().Position)
}
