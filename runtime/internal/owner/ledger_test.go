package owner

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/internal/ledger"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

// A store that has gone back can lack any record that the cache points to. That must end the term, and not the process.
func TestAMissingRecordIsAnErrorOfTheLedger(t *testing.T) {
	for prefix, cause := range map[string]string{"p0": "the store lacks the record", "Q/": "the state is not as the scheduler left it"} {
		w := newWorld(0, "")
		w.script = &script{}
		w.deploy("f", []byte(`{flow: f, nodes: {a: {type: set, foreach: "${1..40}"}, b: {needs: a, type: unserved, foreach: [1]}}}`))
		w.drain()
		p := w.partitionOf("f")
		w.send(p, &protocol.Entry{Starts: []protocol.Start{{Run: w.runID("f"), Flow: "f"}}}, nil)
		w.drain()

		lost := slices.DeleteFunc(keysOf(p.store.contents().Put), func(key string) bool { return !strings.HasPrefix(key, prefix) })
		p.store.tamper(scheduler.Changes{Delete: lost})
		l, err := ledger.TakeOver(background, p.number, p.log, p.store, protocol.Own{})
		require.NoError(t, err)
		_, err = l.Backlog()
		require.ErrorContains(t, err, cause)
	}
}

func TestASlotThatItsRunHasLeftIsAnErrorOfTheLedger(t *testing.T) {
	w := newWorld(0, "")
	w.script = &script{}
	w.deploy("f", []byte(`{flow: f, concurrency: {limit: 2}, nodes: {a: {type: unserved}}}`))
	w.drain()
	p := w.partitionOf("f")
	w.send(p, &protocol.Entry{Starts: []protocol.Start{{Run: w.runID("f"), Flow: "f"}, {Run: w.runID("f"), Flow: "f"}, {Run: w.runID("f"), Flow: "f"}}}, nil)
	w.drain()

	// As before they were admitted, the holders are in the line too.
	for _, key := range p.store.contents().Add {
		p.store.tamper(scheduler.Changes{Add: []string{strings.Replace(key, "/h/", "/w/", 1)}})
	}
	l := p.reader()
	p.log.store(must(protocol.Marshal(&protocol.Entry{Command: &protocol.Command{Command: wire.Command{Action: wire.Cancel, Run: w.runs[0]}}})))
	_, err := l.Apply(p.log.read(l.Head().Position, 1))
	require.ErrorContains(t, err, "which its run has left")
}
