package refusal

import (
	"slices"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// Offer gives take some of a flow's refused events, oldest first, as far as the turn's budget goes. One that is
// taken is gone, and one that is not keeps its place, with the new reason. It returns how many it offered,
// and the last id that it looked at, if any.
func (rs *Refusals) Offer(request *protocol.Offer, take func(stream string, event *protocol.Event) error) (count int, cursor string) {
	for _, id := range rs.chosen(request) {
		if rs.turn.Spent() && cursor != "" {
			break
		}
		cursor = id
		kept := rs.read(id)
		if kept.Arrival == nil || kept.Flow != request.Flow {
			continue
		}
		data, whole := rs.whole(id, kept)
		if !whole {
			continue
		}
		count++
		came := kept.Arrival
		event := &protocol.Event{Seq: came.Seq, Time: record.Time(came.Time), Name: came.Name, ID: came.ID, Trace: came.Trace, Data: data}
		if err := take(came.Stream, event); err != nil {
			kept.Reason = reasonOf(err)
			rs.state.Shelve(recordKey(id), kept)
		} else {
			rs.drop(id, kept.Flow)
		}
	}
	return count, cursor
}

// chosen returns the next page of the ids that a request names, or with none, of the flow's.
func (rs *Refusals) chosen(request *protocol.Offer) []string {
	if len(request.IDs) == 0 {
		return rs.scan(state.After(listOf(request.Flow), request.Cursor, state.KeysPerRead))
	}
	var records []string
	for _, id := range request.IDs {
		records = append(records, recordKey(id))
	}
	rs.state.Prefetch(records...)
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(request.IDs))), func(id string) bool {
		kept, damage := state.Try[refusal](rs.state, recordKey(id))
		return id <= request.Cursor || kept == nil || damage != nil
	})
}
