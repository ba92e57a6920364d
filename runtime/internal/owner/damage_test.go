package owner

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/store"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// Each run holds the one slot, has tasks in a queue, waits for a signal, and has every kind of record.
const damagedFlow = `
flow: f
concurrency: {limit: 1}
nodes:
  work: {type: manual, foreach: "${1..40}", parallel: 40, with: {text: "${input.text}"}}
  go: {type: wait, with: {signal: go}}
  last: {type: set, needs: [work, go], with: {size: "${len(input.text)}"}}
`

// A ward is a partition whose store is about to be damaged. Its first run has begun, and its second waits for the slot.
type ward struct {
	*world
	t             *testing.T
	p             *simPartition
	first, second string
}

func newWard(t *testing.T) *ward {
	w := &ward{world: newWorld(1, ""), t: t}
	w.script = &script{}
	w.deploy("f", []byte(damagedFlow))
	w.drain()
	w.p = w.partitionOf("f")
	w.first, w.second = w.start("one").Run, w.start("two").Run
	require.Nil(t, w.do(wire.Pause, w.first))
	require.Nil(t, w.do(wire.Resume, w.first))
	return w
}

func (w *ward) apply(entry *protocol.Entry) (reply *protocol.Reply) {
	w.send(w.p, entry, func(got *protocol.Reply) { reply = got })
	w.drain()
	return reply
}

func (w *ward) start(key string) protocol.Started {
	input := wire.JSON(`{"text":"` + strings.Repeat("x", 600) + `"}`)
	return w.apply(&protocol.Entry{Starts: []protocol.Start{{Run: w.runID("f"), Flow: "f", Key: key, Input: input}}}).Starts[0]
}

func (w *ward) do(action wire.Action, run string) *wire.Error {
	return w.apply(&protocol.Entry{Command: &protocol.Command{Command: wire.Command{Action: action, Run: run, Name: "go"}}}).Error
}

// work does every task that is or becomes ready, and returns how many.
func (w *ward) work() (done int) {
	for exchange := (&protocol.Exchange{}); ; {
		exchange.Claims = []protocol.Claim{{Type: "manual", Max: 7}}
		tasks := w.apply(&protocol.Entry{Exchange: exchange}).Exchange.Tasks
		if tasks == nil && exchange.Reports == nil {
			return done
		}
		done += len(tasks)
		exchange = &protocol.Exchange{}
		for _, task := range tasks {
			exchange.Reports = append(exchange.Reports, wire.Report{Token: task.Token})
		}
	}
}

func (w *ward) keys(match func(key string) bool) []string {
	keys := slices.DeleteFunc(keysOf(w.p.store.contents().Put), func(key string) bool { return !match(key) })
	require.NotEmpty(w.t, keys)
	return keys
}

func prefixed(prefix string) func(string) bool {
	return func(key string) bool { return strings.HasPrefix(key, prefix) }
}

// damage deletes a record, or overwrites it, and then restarts the owner.
func (w *ward) damage(key string, garbage []byte) {
	changes := scheduler.Changes{Delete: []string{key}}
	if garbage != nil {
		changes = scheduler.Changes{Put: []scheduler.Pair{{Key: key, Value: garbage}}}
	}
	w.p.store.tamper(changes)
	w.p.owners = nil
	w.drain()
}

func (w *ward) get(run string) *wire.Run {
	return w.askAbout(run, &protocol.Query{Run: &protocol.RunQuery{ID: run}}).Run
}

func (w *ward) stats() *wire.Stats { return w.ask(w.p.number, &protocol.Query{Stats: new(60)}).Stats }

func (w *ward) finish(run string) {
	w.work()
	require.Nil(w.t, w.do(wire.Signal, run))
	require.Equal(w.t, wire.Completed, w.get(run).Status)
}

var garbages = map[string][]byte{"missing": nil, "text": []byte("garbage"), "empty": {}, "a map with more": []byte("\x80 and more")}

func TestADamagedRunIsSetAsideAlone(t *testing.T) {
	sample := newWard(t)
	for _, key := range sample.keys(func(key string) bool { return strings.Contains(key, sample.first) }) {
		for name, garbage := range garbages {
			t.Run(key[:1]+key[protocol.RunIDLength:]+" "+name, func(t *testing.T) {
				w := newWard(t)
				w.damage(key, garbage)
				w.work()
				history := &protocol.Query{History: &wire.HistoryQuery{Run: w.first, Page: wire.Page{Limit: 1000}}}
				require.ErrorContains(t, w.askAbout(w.first, history).Error, "set aside: the stored record \""+key)
				w.drain()

				w.finish(w.second)
				failed := w.ask(w.p.number, &protocol.Query{Runs: &wire.RunFilter{Flow: "f", Status: wire.Failed}}).Runs
				require.Equal(t, []wire.Run{*w.get(w.first)}, failed)
				require.Equal(t, "f", failed[0].Flow)
				require.Contains(t, failed[0].Error, key)
				require.Equal(t, "failed", w.heard[w.first][len(w.heard[w.first])-1].Event)
				require.Equal(t, []string{w.first}, w.stats().SetAside)
				require.Zero(t, w.stats().OpenRuns)
				require.ErrorContains(t, w.do(wire.Retry, w.first), "can only be cancelled")

				require.Nil(t, w.do(wire.Cancel, w.first))
				require.Equal(t, wire.Cancelled, w.get(w.first).Status)
				require.Empty(t, w.stats().SetAside)
				if key == w.first {
					// The key outlives a lost header, until it starts another run.
					w.expire()
					again := w.start("one")
					require.False(t, again.Existed)
					w.finish(again.Run)
				}
				w.checkLeaks()
			})
		}
	}
}

func TestADamagedRunInTheLineIsPassedOver(t *testing.T) {
	w := newWard(t)
	third := w.start("three").Run
	w.damage(w.second, []byte("garbage"))
	w.finish(w.first)
	w.finish(third)
	require.Equal(t, []string{w.second}, w.stats().SetAside)
}

func TestADamagedQueueIsBuiltAgain(t *testing.T) {
	for name, garbage := range garbages {
		t.Run(name, func(t *testing.T) {
			w := newWard(t)
			w.deploy("f", []byte(strings.Replace(damagedFlow, "concurrency: {limit: 1}", "", 1)))
			w.drain()
			third := w.start("three").Run
			w.damage(w.keys(prefixed("Q/"))[1], garbage)
			require.Equal(t, 80, w.work())
			w.finish(w.first)
			w.finish(w.second)
			w.finish(third)
			w.checkLeaks()
		})
	}
}

func TestAStoreThatWentBackDamagesNoRun(t *testing.T) {
	w := newWard(t)
	w.p.owners = nil
	w.drain()
	l := w.p.reader()
	must(l.Query(&protocol.Query{Run: &protocol.RunQuery{ID: w.first, Brief: true}}, nil))
	w.p.store.rollBack(0)
	_, err := l.Query(&protocol.Query{Run: &protocol.RunQuery{ID: w.first}}, nil)
	require.ErrorIs(t, err, store.ErrFenced)
	w.drain()
	w.finish(w.first)
}

func TestDamagedReceiptsAliasesAndCountsStopNothing(t *testing.T) {
	w := newWard(t)
	pause := &protocol.Entry{ID: "pause", Command: &protocol.Command{Command: wire.Command{Action: wire.Pause, Run: w.first}}}
	require.Nil(t, w.apply(pause).Error)
	require.Nil(t, w.do(wire.Resume, w.first))
	for _, prefix := range []string{"Y/", "K/", "M/"} {
		for _, key := range w.keys(prefixed(prefix)) {
			w.damage(key, []byte("garbage"))
		}
	}
	require.ErrorContains(t, w.apply(pause).Error, "applied before")
	require.ErrorContains(t, w.start("one").Error, "has started a run before")
	w.finish(w.first)
	w.finish(w.second)
	require.NotEmpty(t, w.stats().Minutes)
	w.checkLeaks()
}

func TestMessagesGoOnPastALostRowOfTheOutbox(t *testing.T) {
	w := newWard(t)
	w.deploy("child", []byte(`{flow: child, nodes: {a: {type: set}}}`))
	w.deploy("f", []byte(`{flow: f, nodes: {a: {type: flow, ref: child}}}`))
	w.drain()
	var runs []string
	for range 3 {
		runs = append(runs, w.runID("f"))
		w.p.owners[0].append(&protocol.Entry{Starts: []protocol.Start{{Run: runs[len(runs)-1], Flow: "f"}}})
	}
	for w.p.owners[0].applyBatch() {
	}
	w.damage(w.keys(prefixed("O/"))[1], []byte("garbage"))
	var statuses []wire.Status
	for _, run := range runs {
		statuses = append(statuses, w.get(run).Status)
	}
	require.Equal(t, []wire.Status{wire.Completed, wire.Running, wire.Completed}, statuses)
}

func TestADamagedRecordOfThePartitionNamesTheRemedy(t *testing.T) {
	w := newWard(t)
	w.damage("F/f", []byte("garbage"))
	l := w.p.reader()
	require.ErrorContains(t, must(l.Query(&protocol.Query{Flows: true}, nil)).Error, "braid restore")
	w.p.owners[0].append(&protocol.Entry{Starts: []protocol.Start{{Run: w.runID("f"), Flow: "f"}}})
	_, err := l.Apply(w.p.log.read(l.Head().Position, 1))
	require.ErrorContains(t, err, `"F/f" is damaged`)
	require.ErrorContains(t, err, "braid restore")
}
