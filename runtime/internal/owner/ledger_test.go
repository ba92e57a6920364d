package owner

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler"
)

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
