// Package refusal keeps the events that a flow could not use, where an operator can see them and offer them again.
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
	everyFlow = "x/"
	// inlineData is how much of an event is stored with its refusal, so that a list need not read more.
	inlineData = 16 << 10
	// listedData is how much of the larger ones a page holds whole.
	listedData = 32 << 20
)

// A refusal is stored under its key in the list of every flow.
func recordKey(id string) string { return everyFlow + id }
func dataKey(id string) string   { return "X/" + id }

func listOf(flow string) string {
	if flow == "" {
		return everyFlow
	}
	return "y/" + flow + "/"
}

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

// ArrivalOf returns nil for an event whose data did not come whole.
func ArrivalOf(stream string, event *protocol.Event) *Arrival {
	if event.Fault != "" {
		return nil
	}
	return &Arrival{
		Stream: stream, Seq: event.Seq, Time: event.Time.UnixMicro(), Name: event.Name, ID: event.ID, Trace: event.Trace,
	}
}

// Add keeps an event. Only one with an arrival can be offered again.
func (rs *Refusals) Add(flow, event string, data []byte, arrival *Arrival, cause error) {
	id := key.Ordered(rs.turn.Now) + key.Ordered(rs.ids.Serial()) + strconv.Itoa(rs.partition)
	kept := &refusal{Time: rs.turn.Now, Flow: flow, Event: event, Reason: reasonOf(cause), Data: data}
	if len(data) > inlineData {
		kept.Data = protocol.MustMarshal(record.Shorten(string(data), inlineData))
	}
	if rs.turn.KeepRefused {
		kept.Arrival = arrival
	}
	if rs.turn.KeepRefused && len(data) > inlineData {
		kept.Apart = len(data)
		rs.state.Shelve(dataKey(id), &record.Blob{Data: data})
	}
	rs.state.Shelve(recordKey(id), kept)
	rs.state.Add(listOf("") + id)
	rs.state.Add(listOf(flow) + id)
	rs.stats.Add(stats.Sample{Kind: stats.Refusal, Flow: flow})
}

func reasonOf(cause error) string { return record.Shorten(cause.Error(), record.MaxError) }

// read stands in for a record that is damaged.
func (rs *Refusals) read(id string) *refusal {
	kept, damage := state.TryKnown[refusal](rs.state, recordKey(id))
	if damage != nil {
		return &refusal{Time: key.ParseOrdered(id), Reason: damage.Error()}
	}
	return kept
}

// whole returns false if the data is lost.
func (rs *Refusals) whole(id string, kept *refusal) ([]byte, bool) {
	if kept.Apart == 0 {
		return kept.Data, true
	}
	apart, damage := state.TryKnown[record.Blob](rs.state, dataKey(id))
	if damage != nil {
		return kept.Data, false
	}
	return apart.Data, true
}

// scan returns the ids in a range of a list, and reads their records ahead.
func (rs *Refusals) scan(span state.Range) (found []string) {
	var records []string
	for _, listed := range rs.state.Scan(span) {
		found = append(found, key.Last(listed))
		records = append(records, recordKey(key.Last(listed)))
	}
	rs.state.Prefetch(records...)
	return found
}

// List returns a page, newest first.
func (rs *Refusals) List(filter *wire.RefusalFilter) (found []wire.Refusal) {
	list, room := listOf(filter.Flow), listedData
	for _, id := range rs.scan(state.Range{From: list, To: list + cmp.Or(filter.Cursor, "~"), Limit: filter.Size(), Reverse: true}) {
		kept := rs.read(id)
		shown := wire.Refusal{
			ID: id, Time: record.Time(kept.Time), Flow: kept.Flow, Event: kept.Event, Reason: kept.Reason, Data: kept.Data,
		}
		if kept.Apart <= room {
			shown.Data, _ = rs.whole(id, kept)
			room -= kept.Apart
		}
		found = append(found, shown)
	}
	return found
}

// Expire drops some of those from before a time, and returns how many.
func (rs *Refusals) Expire(before int64) int {
	expired := rs.scan(state.Range{From: everyFlow, To: everyFlow + key.Ordered(before), Limit: state.KeysPerRead})
	for _, id := range expired {
		rs.drop(id, rs.read(id).Flow)
	}
	return len(expired)
}

func (rs *Refusals) drop(id, flow string) {
	rs.state.Remove(listOf("") + id)
	rs.state.Remove(listOf(flow) + id)
	rs.state.Delete(recordKey(id))
	rs.state.Delete(dataKey(id))
}
