// Package correlate brings events and the steps that wait for them together, whichever comes first.
// They meet in the index, under a digest of the values that must be equal.
package correlate

import (
	"strings"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/memo"
	"github.com/braidflow/braid/scheduler/internal/node/wait"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/route"
	"github.com/braidflow/braid/scheduler/internal/run"
	"github.com/braidflow/braid/scheduler/internal/runs"
	"github.com/braidflow/braid/scheduler/internal/state"
)

const (
	waitingPrefix = "w/"
	recentPrefix  = "e/"
)

// A Correlator is that of one partition.
type Correlator struct {
	state *state.State
	memos *memo.Memos
	runs  *runs.Table
}

// New returns the correlator in a state.
func New(s *state.State, memos *memo.Memos, table *runs.Table) *Correlator {
	return &Correlator{s, memos, table}
}

// Listen completes a step with an event that has come, or else lets the next one find it.
func (c *Correlator) Listen(r *run.Run, s *run.Step, place string) {
	if found := c.lookBack(r, s, recentPrefix+place); found != "" {
		if event, damage := state.TryKnown[memo.Memo](c.state, found); damage == nil {
			hear(r, s, found, event.Data)
			return
		}
	}
	r.Index(s, waitingPrefix+place)
	wait.AwaitSignal(r, s)
}

func hear(r *run.Run, s *run.Step, event string, data []byte) {
	heard.Edit(s).Key = event
	r.Complete(s, data)
}

// Deliver gives an event to the steps of a flow that wait for it, and keeps it for those that will.
func (c *Correlator) Deliver(flow string, listens []route.Listen, event *protocol.Event, data any) {
	if len(listens) == 0 || !c.runs.MayGoOn(flow) || c.isRepeat(flow, event) {
		return
	}
	for _, listen := range listens {
		values := make([]any, len(listen.Fields))
		for i, path := range listen.Fields {
			values[i] = jsonvalue.At(data, path)
		}
		place := wait.Place(flow, listen.Event, listen.Fields, values)
		name := recentPrefix + place + key.Ordered(event.Time.UnixMicro()) + key.Ordered(event.Seq)
		if listen.Lookback > 0 {
			c.state.Add(name)
			c.memos.Remember(name, record.Duration(listen.Lookback), &memo.Memo{Data: event.Data})
		}
		for keys := range c.state.Pages(state.Prefix(waitingPrefix+place, state.KeysPerRead)) {
			for r, s := range c.runs.Steps(keys) {
				if concerns(event, r, s) {
					c.runs.Change(r, func() { hear(r, r.Edit(s.Index), name, event.Data) })
				}
			}
		}
	}
}

// isRepeat reports whether a flow has had an event of the same id, and notes that it has now.
func (c *Correlator) isRepeat(flow string, event *protocol.Event) bool {
	if event.ID == "" {
		return false
	}
	seen := "H/" + key.Digest(flow, event.ID)
	if c.memos.Recall(seen) != nil {
		return true
	}
	c.memos.Remember(seen, memo.ReceiptLife, &memo.Memo{})
	return false
}

func concerns(event *protocol.Event, r *run.Run, s *run.Step) bool {
	early := r.Body.Cause == 0 && event.Time.UnixMicro() < r.Created
	// A signal that the run threw itself was given to its nodes at once.
	own := r.Node(s).Listen.Delivery == plan.ToAll && strings.HasPrefix(event.ID, r.ID+"/")
	return s.State == record.Waiting && !early && !own
}
