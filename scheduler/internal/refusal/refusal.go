// Package refusal keeps the events that a flow could not use where an operator can see them.
package refusal

import (
	"cmp"
	"strconv"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/ids"
	"github.com/braidflow/braid/scheduler/internal/key"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
	"github.com/braidflow/braid/scheduler/internal/stats"
	"github.com/braidflow/braid/scheduler/internal/turn"
)

const (
	prefix   = "x/"
	keptData = 16 << 10
)

// Refusals are those of one partition.
type Refusals struct {
	partition int
	state     *state.State
	turn      *turn.Turn
	ids       *ids.IDs
	stats     *stats.Stats
}

// New returns the refusals in a state.
func New(partition int, s *state.State, current *turn.Turn, source *ids.IDs, counts *stats.Stats) *Refusals {
	return &Refusals{partition, s, current, source, counts}
}

// Add keeps an event.
func (rs *Refusals) Add(flow, event string, data []byte, cause error) {
	if len(data) > keptData {
		data = protocol.MustMarshal(record.Shorten(string(data), keptData))
	}
	name := prefix + key.Ordered(rs.turn.Now) + key.Ordered(rs.ids.Serial()) + strconv.Itoa(rs.partition)
	reason := record.Shorten(cause.Error(), record.MaxError)
	rs.state.Add(name)
	rs.state.Shelve(name, &refusal{Time: rs.turn.Now, Flow: flow, Event: event, Reason: reason, Data: data})
	rs.stats.Add(stats.Sample{Kind: stats.Refusal, Flow: flow})
}

// List returns a page, newest first.
func (rs *Refusals) List(page wire.Page) (found []wire.Refusal) {
	names := rs.state.Scan(state.Range{From: prefix, To: prefix + cmp.Or(page.Cursor, "~"), Limit: page.Size(), Reverse: true})
	rs.state.Prefetch(names...)
	for _, name := range names {
		kept, damage := state.TryKnown[refusal](rs.state, name)
		if damage != nil {
			kept = &refusal{Time: key.ParseOrdered(key.Last(name)), Reason: damage.Error()}
		}
		found = append(found, wire.Refusal{
			ID: key.Last(name), Time: record.Time(kept.Time), Flow: kept.Flow, Event: kept.Event, Reason: kept.Reason, Data: kept.Data,
		})
	}
	return found
}

// Expire drops some of those from before a time, and returns how many.
func (rs *Refusals) Expire(before int64) int {
	names := rs.state.Scan(state.Range{From: prefix, To: prefix + key.Ordered(before), Limit: state.KeysPerRead})
	for _, name := range names {
		rs.state.Remove(name)
		rs.state.Delete(name)
	}
	return len(names)
}
