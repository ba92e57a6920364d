package route

import (
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// A Delivery is an event for one flow.
type Delivery struct {
	Flow, Stream string
	Event        *protocol.Event
	// Version has a trigger for the event, or is 0. Listens are the ways in which runs may wait for it.
	Version int
	Listens []Listen
	// Disabled is set if the flow was when the event came.
	Disabled bool
}

func (p pattern) matches(stream string, event *protocol.Event) bool {
	return p.Stream == stream && names.EventMatches(p.Name, event.Name)
}

// Take moves past a batch of events, and pairs each that is new with the flows that care for it.
func (rs *Routes) Take(batch *protocol.Events) (deliveries []Delivery) {
	if batch.Epoch != rs.Epoch() {
		return nil
	}
	if batch.Rewind {
		rs.rewind(batch)
		return nil
	}
	applied, routes := rs.cursor(batch.Stream).Seq, rs.all()
	for i := range batch.Events {
		event := &batch.Events[i]
		var last string
		for _, each := range routes {
			if event.Seq <= applied || each.Flow == last || !each.Pattern.matches(batch.Stream, event) {
				continue
			}
			last = each.Flow
			if d := rs.delivery(each.Flow, batch.Stream, event); d.Version != 0 || d.Listens != nil {
				deliveries = append(deliveries, d)
			}
		}
	}
	if batch.Through > applied {
		rs.setCursor(batch.Stream, batch.Through, batch.Stored.UnixMicro())
		rs.retire(batch.Stream, batch.Through)
	}
	return deliveries
}

func (rs *Routes) delivery(flow, stream string, event *protocol.Event) Delivery {
	wanted := state.Get[interests](rs.state, interestsKey(flow))
	its := wanted.spanOf(stream, event)
	d := Delivery{Flow: flow, Stream: stream, Event: event, Version: its.Version, Disabled: its.Disabled}
	for _, listen := range wanted.Listens {
		if (pattern{Name: listen.Event}).matches(stream, event) {
			d.Listens = append(d.Listens, listen)
		}
	}
	return d
}

// rewind follows a stream whose sequences have gone back. It ends the epoch, so a repeat is ignored.
func (rs *Routes) rewind(batch *protocol.Events) {
	for _, each := range rs.all() {
		for _, spanned := range state.Edit[interests](rs.state, interestsKey(each.Flow)).Spans {
			for i := range spanned.From {
				if from := &spanned.From[i]; from.Stream == batch.Stream {
					from.Seq = min(from.Seq, batch.Through)
				}
			}
		}
	}
	rs.setCursor(batch.Stream, batch.Through, batch.Stored.UnixMicro())
	rs.retire(batch.Stream, forever)
	rs.NewEpoch()
}

// retire looks again at the flows whose routes from a stream end by a sequence.
func (rs *Routes) retire(stream string, through uint64) {
	var last string
	for _, each := range rs.all() {
		if each.Until != 0 && each.Until <= through && each.Pattern.Stream == stream && each.Flow != last {
			last = each.Flow
			rs.reroute(each.Flow, nil)
		}
	}
}
